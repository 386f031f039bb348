// Finds where a query names a table, and puts a view in that place. No I/O.
import {
  type Fragment,
  fragmentAt,
  joinFragments,
  type Part,
  tokenAt,
} from '../../../schemas/sql/fragment.ts'
import { mistakeAt } from '../../../schemas/sql/mistake.ts'
import { quoteName } from '../../../schemas/sql/quoting.ts'
import {
  depthChange,
  isName,
  isSymbol,
  isWord,
  type Token,
  tokenize,
} from '../../../schemas/sql/tokens.ts'
import type { Reference } from './references.ts'

type Stretch = readonly [start: number, end: number]

export interface Mention extends Reference {
  /** The name's parts, as the user typed them. */
  readonly typed: readonly [Token, ...Token[]]
  /** Where the name and the `AT (…)` are in the text for DuckDB. */
  readonly nameAt: Stretch
  readonly travelAt: Stretch | undefined
}

/** In the order of the text, and each once: the tree may repeat a subquery. */
export function mentionsIn(query: Fragment, references: readonly Reference[]): Mention[] {
  const tokens = tokenize(query.text)
  const bytes = Buffer.from(query.text)
  const stretchOf = (part: readonly Token[]): Stretch => {
    const last = part.at(-1) as Token
    return [(part[0] as Token).offset, last.offset + last.text.length]
  }
  const mentions = references.map((reference): Mention => {
    const start = bytes.toString('utf8', 0, reference.node.query_location).length
    const first = tokens.findIndex(({ offset }) => offset === start)
    const name = first < 0 ? [] : tokens.slice(first, first + reference.path.length * 2 - 1)
    const parts = name.filter((_, index) => index % 2 === 0)
    const [head, ...rest] = parts.flatMap(({ offset }) => tokenAt(query, offset) ?? [])
    const isPlain = parts.every(
      ({ value }, index) => value.toLowerCase() === reference.path[index]?.toLowerCase(),
    )
    if (head === undefined || !parts.every(isName) || !isPlain) {
      const hint = 'Write FROM name or FROM namespace.name, without brackets or single quotes.'
      throw mistakeAt(tokenAt(query, start), 'A table cannot be named in this way.', hint)
    }
    const travel = reference.node.at_clause && travelIn(tokens.slice(first + name.length))
    return {
      ...reference,
      typed: [head, ...rest],
      nameAt: stretchOf(name),
      travelAt: travel ? stretchOf(travel) : undefined,
    }
  })
  const byPlace = new Map<number, Mention>()
  for (const mention of mentions) {
    const [start] = mention.nameAt
    byPlace.set(start, byPlace.has(start) ? { ...mention, filter: undefined } : mention)
  }
  return [...byPlace.values()].sort((left, right) => left.nameAt[0] - right.nameAt[0])
}

function travelIn(tokens: readonly Token[]): Token[] {
  const start = tokens.findIndex(
    (token, index) => isWord(token, 'at') && isSymbol(tokens[index + 1], '('),
  )
  let end = start + 2
  for (let depth = 1; depth > 0 && end < tokens.length; end++) depth += depthChange(tokens[end])
  return tokens.slice(start, end)
}

/** `views` is in the order of the text. */
export function withViews(query: Fragment, views: ReadonlyMap<Mention, string>): Fragment {
  const parts: Part[] = []
  let copiedTo = 0
  const replace = ([start, end]: Stretch, text: Part): void => {
    parts.push(slice(query, copiedTo, start), text)
    copiedTo = end
  }
  for (const [{ node, path, typed, nameAt, travelAt }, view] of views) {
    const alias = node.alias ? '' : ` AS ${quoteName(path.at(-1) ?? '')}`
    replace(nameAt, fragmentAt(typed[0], quoteName(view) + alias))
    if (travelAt) replace(travelAt, ' ')
  }
  return joinFragments([...parts, slice(query, copiedTo, query.text.length)])
}

function slice({ text, spans }: Fragment, from: number, to: number): Fragment {
  return {
    text: text.slice(from, to),
    spans: spans
      .filter(({ start }) => start >= from && start < to)
      .map(({ start, end, token }) => ({ start: start - from, end: end - from, token })),
  }
}
