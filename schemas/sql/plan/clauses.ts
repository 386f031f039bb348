// Cuts a continuous query into its clauses, and refuses those that need an end of the input.
import { mistakeAt } from '../mistake.ts'
import { depthChange, isSymbol, isWord, type Token } from '../tokens.ts'
import { type Run, splitAt, topLevel } from './runs.ts'

/** One that is absent is empty. */
export interface Clauses {
  readonly items: readonly Run[]
  readonly from: Run
  readonly where: Run
  readonly groupBy: readonly Run[]
  readonly having: Run
}

const ORDER = ['select', 'from', 'where', 'group', 'having']
const SHAPE = 'Write SELECT … FROM stream [JOIN changelog ON …] [WHERE …] [GROUP BY … [HAVING …]].'
const LATER = 'Leave it out here, and use it in a SELECT on the result.'
const SEPARATELY = 'Make a query for each part, and combine their results in a SELECT.'

const REFUSED = new Map([
  ...['order', 'limit', 'offset', 'fetch', 'qualify', 'window'].map((w) => [w, LATER] as const),
  ...['union', 'intersect', 'except'].map((word) => [word, SEPARATELY] as const),
])

function checkBrackets(tokens: Run): void {
  const open: Token[] = []
  for (const token of tokens) {
    if (depthChange(token) > 0) open.push(token)
    if (depthChange(token) < 0 && !open.pop()) {
      throw mistakeAt(token, 'This bracket was never opened.', 'Remove it, or open it.')
    }
  }
  if (open.length > 0) throw mistakeAt(open.at(-1), 'This bracket is never closed.', 'Close it.')
}

function startsClause(tokens: Run, index: number): boolean {
  const token = tokens[index]
  if (isWord(token, 'group')) return isWord(tokens[index + 1], 'by')
  if (isWord(token, 'from')) return index < 3 || !isWord(tokens[index - 1], 'distinct')
  return isWord(token, ...ORDER)
}

function list(run: Run): Run[] {
  if (run.length === 0) return []
  const parts = splitAt(isSymbol(run.at(-1), ',') ? run.slice(0, -1) : run, ',')
  if (parts.every((part) => part.length > 0)) return parts
  throw mistakeAt(run[0], 'This list has a comma too many.', 'Remove it.')
}

export function splitClauses(tokens: Run): Clauses {
  checkBrackets(tokens)
  if (!isWord(tokens[0], 'select')) {
    throw mistakeAt(tokens[0], 'A continuous query starts with SELECT.', SHAPE)
  }
  if (isWord(tokens[1], 'distinct')) {
    const hint = 'Use GROUP BY over a TUMBLE, with window_start among its columns.'
    throw mistakeAt(tokens[1], 'A continuous query cannot have DISTINCT.', hint)
  }
  const starts: number[] = []
  for (const index of topLevel(tokens)) {
    const word = tokens[index]?.kind === 'word' ? tokens[index].value : ''
    const hint = REFUSED.get(word)
    const name = word === 'order' ? 'ORDER BY' : word.toUpperCase()
    if (hint) throw mistakeAt(tokens[index], `A continuous query cannot have ${name}.`, hint)
    if (startsClause(tokens, index)) starts.push(index)
  }
  const bodies: Run[] = []
  for (const [part, start] of starts.entries()) {
    const keyword = tokens[start]
    const rank = ORDER.indexOf(keyword?.value ?? '')
    const name = keyword?.value.toUpperCase()
    if (rank < bodies.length) throw mistakeAt(keyword, `${name} is out of place.`, SHAPE)
    const isTwoWords = name === 'GROUP' || (name === 'SELECT' && isWord(tokens[1], 'all'))
    const body = tokens.slice(start + (isTwoWords ? 2 : 1), starts[part + 1])
    if (body.length === 0) throw mistakeAt(keyword, `Nothing follows ${name}.`, SHAPE)
    bodies[rank] = body
  }
  const [items = [], from, where = [], groupBy = [], having = []] = bodies
  if (!from) throw mistakeAt(tokens.at(-1), 'A continuous query needs a FROM.', SHAPE)
  return { items: list(items), from, where, groupBy: list(groupBy), having }
}
