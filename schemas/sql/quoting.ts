// Writes names and text so that SQL reads them back as they are.

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`
}

/** DuckDB's parser stops at a NUL, so text that holds one becomes an expression. */
export function quoteText(text: string): string {
  const quoted = `'${text.replaceAll("'", "''")}'`
  return text.includes('\0') ? `(${quoted.replaceAll('\0', "' || chr(0) || '")})` : quoted
}

/** A name as a user would type it: in quotes only where its letters need them. */
export function nameText(name: string): string {
  return /^[a-z_][a-z0-9_]*$/.test(name) ? name : quoteName(name)
}
