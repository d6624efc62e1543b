import { Exclude, Type } from 'class-transformer';
import { IsDate, IsEnum, IsInt, IsOptional, IsString, Min, ValidateNested } from 'class-validator';
import { Describe, compileInput, toPlain } from './index.js';
import { Colour, type Id } from './colour.fixture.js';

class Part {
  @IsString() id!: Id;
  @Exclude() secret = 'hidden';
}

class Paint {
  @IsEnum(Colour) colour!: Colour;
  @Min(0) litres!: number;
  @Describe('Inferred') glossy = true;
  @IsInt({ each: true }) coats = [1];
  @IsOptional() @IsDate() due?: Date | null;
  @ValidateNested({ each: true }) @Type(() => Part) parts!: Part[];
}

const shape = compileInput(Paint);
const parsed = shape.parse({ colour: 'red', litres: '2', glossy: 'false', parts: [{ id: 'a' }] });
console.log(JSON.stringify({ json: shape.json, parsed: toPlain(parsed) }));
