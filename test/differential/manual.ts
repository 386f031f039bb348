// Reads the differences from Kafka that the manual admits to.
import { readFile } from 'node:fs/promises'

/** The first cell of each row, in the one table under that heading of a page in `docs/`. */
export async function listedIn(page: string, heading: string): Promise<string[]> {
  const manual = await readFile(new URL(`../../docs/${page}`, import.meta.url), 'utf8')
  const section = manual.split(/\n#{2,} /).find((one) => one.startsWith(`${heading}\n`))
  return section?.match(/(?<=^\| ).+?(?= +\|)/gm)?.slice(2) ?? []
}
