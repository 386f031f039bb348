// The existing Kafka as other plugins see it. It owns every connection, and closes them all.

import type { Api, Draft } from '../../schemas/kafka/codec.ts'
import type {
  Channel,
  TopicConfigs,
  Upstream,
  UpstreamTopic,
  WantedTopic,
} from '../gateway/service.ts'
import { SocketChannel } from './channel.ts'
import { Client } from './client.ts'
import type { ClientSettings } from './handshake.ts'
import type { CallOptions, Classic, Gate, KafkaClient } from './service.ts'
import { type Address, firstReachable, formatAddress } from './socket.ts'
import {
  alterConfigs,
  createTopic,
  deleteTopic,
  describeConfigs,
  describeTopics,
} from './topic-admin.ts'

export class KafkaCluster implements Classic, Upstream {
  readonly clusterId: string
  readonly needsLogin: boolean
  readonly keepsLogs = false
  readonly #settings: ClientSettings
  readonly #client: Client
  readonly #lent = new Set<{ close(): void }>()
  #gate: Gate | undefined
  #isClosed = false

  constructor(settings: ClientSettings, clusterId: string) {
    this.clusterId = clusterId
    this.needsLogin = settings.mechanism !== undefined
    this.#settings = settings
    this.#client = new Client(settings, clusterId)
  }

  call<Request, Response>(
    api: Api<Request, Response>,
    request: Draft<Request>,
    options?: CallOptions,
  ): Promise<Response> {
    return this.#client.call(api, request, options)
  }

  dedicated(): KafkaClient & { close(): void } {
    const client = new Client(this.#settings, this.clusterId)
    this.#lend(client)
    const guarded = this.#gate?.client(client) ?? client
    return {
      call: (api, request, options) => guarded.call(api, request, options),
      close: () => {
        this.#lent.delete(client)
        client.close()
      },
    }
  }

  /** Nothing is sent on it: the login, and how long to wait for an answer, are the client's. */
  async open(brokerId: number | undefined): Promise<Channel> {
    const channel = await firstReachable(
      await this.#client.addressesOf(brokerId),
      async (address) =>
        new SocketChannel(await this.#settings.dialForClient(address), formatAddress(address)),
    )
    this.#lend(channel)
    void channel.closed.then(() => this.#lent.delete(channel))
    return this.#gate?.channel(channel) ?? channel
  }

  guardWith(gate: Gate): void {
    this.#gate = gate
  }

  async brokerIds(): Promise<number[]> {
    const brokers = await this.#client.refreshBrokers()
    return [...brokers.keys()].sort((left, right) => left - right)
  }

  knownAddress(brokerId: number): Address | undefined {
    return this.#client.knownAddress(brokerId)
  }

  describeTopics(names?: readonly string[]): Promise<UpstreamTopic[]> {
    return describeTopics(this.#client, names)
  }

  describeConfigs(topic: string): Promise<TopicConfigs> {
    return describeConfigs(this.#client, topic)
  }

  alterConfigs(topic: string, changes: Readonly<Record<string, string | null>>): Promise<void> {
    return alterConfigs(this.#client, topic, changes)
  }

  createTopic(wanted: WantedTopic, validateOnly?: boolean): Promise<void> {
    return createTopic(this.#client, wanted, validateOnly)
  }

  deleteTopic(topicId: string): Promise<void> {
    return deleteTopic(this.#client, topicId)
  }

  close(): void {
    this.#isClosed = true
    this.#client.close()
    for (const each of this.#lent) each.close()
  }

  #lend(resource: { close(): void }): void {
    if (this.#isClosed) resource.close()
    else this.#lent.add(resource)
  }
}
