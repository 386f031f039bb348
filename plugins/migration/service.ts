// The prices and the arithmetic of a plan's costs, for whoever else shows a bill.
export {
  type Bill,
  bill,
  type Factor,
  GIB,
  line,
  MONTH_SECONDS,
  TABLE_PUTS_PER_SECOND,
} from './plan/costs.ts'
export { PLAN_SETTINGS, PRICES, type Prices } from './plan/settings.ts'
