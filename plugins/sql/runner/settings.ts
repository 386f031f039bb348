// The settings of a continuous query's connector that concern its running.
import { integer, optional, type ValuesOf } from '../../../runtime/settings.ts'

export const QUERY_SETTINGS = {
  'output.accept.end': optional(
    integer(
      "Lets the query go on although its output topic does not end where it left it. The task's error names the value.",
    ),
  ),
}
export type QueryConfig = ValuesOf<typeof QUERY_SETTINGS>
