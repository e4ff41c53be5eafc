export interface Discount {
  code: string;
  percent: number;
}
