// One thing that a survey asks, which can neither fail the survey nor hold it up for long.
import { redact } from '../../../runtime/secrets.ts'
import { messageOf } from '../../../schemas/errors.ts'

/** Beyond this age, no figure is better than an old one. */
const MAX_ANSWER_AGE_MS = 120_000

export interface Answer<T> {
  readonly value: T
  /** When the value came. Absent if there is none, and `value` is the empty one. */
  readonly atMs: number | undefined
  readonly problem: string | undefined
}

export interface Question<T> {
  /** Completes "Cannot read …". */
  readonly subject: string
  readonly remedy: string
  readonly empty: T
  ask(): Promise<T>
}

export class Source<T> {
  readonly #question: Question<T>
  #asking: Promise<string | undefined> | undefined
  #last: { readonly value: T; readonly atMs: number } | undefined

  constructor(question: Question<T>) {
    this.#question = question
  }

  /** A question that is still open is not asked again, and its late answer serves the next call. */
  async read(patienceMs: number): Promise<Answer<T>> {
    this.#asking ??= this.#ask().finally(() => {
      this.#asking = undefined
    })
    let timer: NodeJS.Timeout | undefined
    const late = new Promise<string>((resolve) => {
      timer = setTimeout(resolve, patienceMs, 'the answer is late').unref()
    })
    const cause = await Promise.race([this.#asking, late])
    clearTimeout(timer)

    const { subject, remedy, empty } = this.#question
    const last =
      this.#last && Date.now() - this.#last.atMs <= MAX_ANSWER_AGE_MS ? this.#last : undefined
    const shown = last ? ' Earlier figures are shown.' : ''
    const problem =
      cause === undefined ? undefined : `Cannot read ${subject}: ${cause}.${shown} ${remedy}`
    return { value: empty, atMs: undefined, ...last, problem }
  }

  /** Returns the cause of a failure. */
  async #ask(): Promise<string | undefined> {
    try {
      this.#last = { value: await this.#question.ask(), atMs: Date.now() }
      return undefined
    } catch (error) {
      return redact(messageOf(error)).replace(/\.$/, '')
    }
  }
}
