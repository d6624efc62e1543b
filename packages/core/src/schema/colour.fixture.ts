export enum Colour {
  Red = 'red',
  Green = 'green',
}
export type Id = string;
