import { IsBoolean, IsEmail, IsIn, IsInt, IsNumber, IsOptional, IsString } from 'class-validator';
import { Describe } from 'tercet';

export class Name {
  @IsString() name!: string;
}

export class Color {
  @IsString() color!: string;
}

export class Consent {
  @IsBoolean() ok!: boolean;
}

export class Account {
  @Describe('Your user name') @IsString() username!: string;
  @Describe('Your email address') @IsEmail() email!: string;
}

/** An initializer is the field's default in the form. */
export class Defaults {
  @IsString() name: string = 'John Doe';
  @IsInt() age: number = 30;
  @IsNumber() score: number = 95.5;
  @IsIn(['active', 'inactive', 'pending']) status: string = 'active';
  @IsBoolean() verified: boolean = true;
}

const OPTIONS = ['option1', 'option2', 'option3'];

const TITLED = [
  { const: 'value1', title: 'First Option' },
  { const: 'value2', title: 'Second Option' },
  { const: 'value3', title: 'Third Option' },
];

/** The five ways in which a form offers a choice. */
export class Choices {
  @IsOptional() @IsIn(OPTIONS) untitledSingle?: string;

  @Describe('One, by title', { oneOf: TITLED }) @IsOptional() @IsString() titledSingle?: string;

  @Describe('One, with titles in the older form', { enumNames: ['Option One', 'Option Two', 'Option Three'] })
  @IsOptional()
  @IsIn(['opt1', 'opt2', 'opt3'])
  legacyEnum?: string;

  @IsOptional() @IsIn(OPTIONS, { each: true }) untitledMulti?: string[];

  @Describe('Several, by title', { items: { anyOf: TITLED } })
  @IsOptional()
  @IsString({ each: true })
  titledMulti?: string[];
}
