// Puts the valve into the clients' channels to Kafka, and into the worker's calls on their behalf.
import { AddPartitionsToTxn, type AddPartitionsToTxnRequest } from '../../schemas/kafka/codec.ts'
import type { Gate, KafkaClient } from '../classic/service.ts'
import type { Channel } from '../gateway/service.ts'
import { type Change, changeIn, changeInAddition } from './requests.ts'
import type { Valve } from './valve.ts'

export function gateOf(valve: Valve, signal: AbortSignal): Gate {
  return {
    channel: (channel) => new GuardedChannel(valve, channel),
    client: (client) => guardedClient(valve, client, signal),
  }
}

function guardedClient(valve: Valve, client: KafkaClient, signal: AbortSignal): KafkaClient {
  return {
    call(api, request, options) {
      const send = () => client.call(api, request, options)
      if (api.key !== AddPartitionsToTxn.key) return send()
      const change = changeInAddition(request as AddPartitionsToTxnRequest)
      return new Promise((resolve, reject) => {
        valve.whenDue(change, signal, () => resolve(valve.track(change, send()))).catch(reject)
      })
    },
  }
}

/** The gateway bounds a connection's unanswered requests, and with them this queue. */
class GuardedChannel implements Channel {
  readonly closed: Promise<void>
  readonly #valve: Valve
  readonly #channel: Channel
  readonly #ended = new AbortController()
  #queued = 0
  #lastSent: Promise<void> = Promise.resolve()

  constructor(valve: Valve, channel: Channel) {
    this.#valve = valve
    this.#channel = channel
    this.closed = channel.closed
    void channel.closed.then(() => this.#ended.abort())
  }

  exchange(frame: readonly Buffer[]): Promise<Buffer> {
    const change = changeIn(frame)
    const send = (): Promise<Buffer> => {
      const answer = this.#channel.exchange(frame)
      return change ? this.#valve.track(change, answer) : answer
    }
    if (this.#isDue(change)) return send()
    return new Promise((resolve, reject) => {
      this.#enqueue(change, () => resolve(send())).catch(reject)
    })
  }

  send(frame: readonly Buffer[]): void {
    const change = changeIn(frame)
    if (this.#isDue(change)) this.#channel.send(frame)
    else this.#enqueue(change, () => this.#channel.send(frame)).catch(() => this.close())
  }

  close(): void {
    this.#channel.close()
  }

  #isDue(change: Change | undefined): boolean {
    return this.#queued === 0 && (change === undefined || this.#valve.admits(change))
  }

  /** After one request is refused, so are all later ones. */
  #enqueue(change: Change | undefined, send: () => void): Promise<void> {
    this.#queued++
    this.#lastSent = this.#lastSent.then(async () => {
      if (change) await this.#valve.whenDue(change, this.#ended.signal, send)
      else send()
      this.#queued--
    })
    return this.#lastSent
  }
}
