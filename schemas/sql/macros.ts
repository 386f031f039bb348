// Functions of streaming SQL dialects that DuckDB lacks under those names.

const DEFINITIONS = [
  // The precision says what the number counts: 0 for seconds, 3 for milliseconds, 6 for microseconds.
  `to_timestamp_ltz(n, digits := 0) AS make_timestamptz(CAST(CASE digits
     WHEN 0 THEN n * 1000000::BIGINT WHEN 3 THEN n * 1000::BIGINT WHEN 6 THEN n
     ELSE error('The precision of TO_TIMESTAMP_LTZ must be 0, 3 or 6.') END AS BIGINT))`,
  `from_unixtime(n) AS strftime(to_timestamp_ltz(n, 0), '%Y-%m-%d %H:%M:%S')`,
  `unix_timestamp(t) AS CAST(floor(epoch(CAST(t AS TIMESTAMPTZ))) AS BIGINT)`,
  `as_epoch(t) AS unix_timestamp(t)`,
  `as_epoch_millis(t) AS epoch_ms(CAST(t AS TIMESTAMPTZ))`,
  `regexp(s, pattern) AS regexp_matches(s, pattern)`,
  `locate(part, s) AS instr(s, part)`,
]

export const MACROS = DEFINITIONS.map((macro) => `CREATE OR REPLACE MACRO ${macro};`).join('\n')
