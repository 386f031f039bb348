// Gathers a worker's settings from its file, then its variables, then `--set`.
import { IcebridgeError } from '../../schemas/errors.ts'
import { nearest } from '../../schemas/nearest.ts'
import type { SettingTexts } from '../settings.ts'
import { readProperties } from './properties.ts'

export interface SettingSources {
  readonly file?: string | undefined
  readonly env: NodeJS.ProcessEnv
  readonly overrides: SettingTexts
}

const PREFIX = 'ICEBRIDGE_'
/** Meant for the commands that talk to a worker. */
const CLIENT_VARIABLES = ['ICEBRIDGE_TOKEN', 'ICEBRIDGE_BASIC_AUTH', 'ICEBRIDGE_URL']
/** What Kubernetes puts in ICEBRIDGE_REST_PORT when a Service is named icebridge-rest. */
const SERVICE_LINK = /^tcp:\/\//
const REFERENCE = /\$\{(env|file):([^}]*)\}/g
const MAX_SHOWN_KEY_LENGTH = 80

function variableOf(key: string): string {
  return PREFIX + key.toUpperCase().replace(/[^A-Z0-9]/g, '_')
}

export class GivenSettings {
  readonly #sources: SettingSources
  /** By key in lower case, so that letter case does not matter. */
  readonly #inFile = new Map<string, { value: string; place: string }>()
  readonly #overrides = new Map<string, { value: string; place: string }>()

  constructor(sources: SettingSources) {
    const { file, overrides } = sources
    this.#sources = sources
    for (const { key, value, line, isQuoted } of file === undefined ? [] : readProperties(file)) {
      const place = `${file}, line ${line}`
      if (isQuoted) {
        const message = `The value of ${key} (${place}) is in quotes. Remove them, or put a \\ before the first if they belong to it.`
        throw new IcebridgeError('invalid', message)
      }
      this.#inFile.set(key.toLowerCase(), { value, place })
    }
    for (const [key, value] of Object.entries(overrides)) {
      this.#overrides.set(key.toLowerCase(), { value, place: '--set' })
    }
  }

  /** The values of those of these keys that are given, with their references resolved. */
  texts(keys: readonly string[]): SettingTexts {
    const entries = this.#expand(keys).flatMap((key) => {
      const variable = this.#sources.env[variableOf(key)]
      const value =
        this.#overrides.get(key.toLowerCase())?.value ??
        (SERVICE_LINK.test(variable ?? '') ? undefined : variable) ??
        this.#inFile.get(key.toLowerCase())?.value
      return value === undefined ? [] : [[key, this.#resolve(key, value)]]
    })
    return Object.fromEntries(entries)
  }

  refuseUnknownKeys(known: readonly string[]): void {
    const lowered = new Set(this.#expand(known).map((key) => key.toLowerCase()))
    for (const [key, { place }] of [...this.#inFile, ...this.#overrides]) {
      if (lowered.has(key)) continue
      const shown = key.slice(0, MAX_SHOWN_KEY_LENGTH).replace(/\p{Cc}/gu, '?')
      const message = `There is no worker setting "${shown}" (${place}). The nearest is ${nearest(shown, known)}.`
      throw new IcebridgeError('invalid', message)
    }
  }

  /** A warning for each variable that looks like a setting and is none. */
  unknownVariables(known: readonly string[]): string[] {
    const variables = this.#expand(known).map(variableOf)
    return Object.keys(this.#sources.env)
      .filter((name) => name.startsWith(PREFIX))
      .filter((name) => !variables.includes(name) && !CLIENT_VARIABLES.includes(name))
      .map((name) => `Ignoring the variable ${name}. The nearest is ${nearest(name, variables)}.`)
  }

  /** Replaces a key that ends in `*` by the given ones that fit. In a variable, `_` stands for `-`. */
  #expand(keys: readonly string[]): string[] {
    return keys.flatMap((key) => {
      if (!key.endsWith('*')) return [key]
      const prefix = key.slice(0, -1)
      const stem = variableOf(prefix)
      const fromVariables = Object.keys(this.#sources.env)
        .filter((name) => name.startsWith(stem))
        .map((name) => prefix + name.slice(stem.length).toLowerCase().replaceAll('_', '-'))
      const given = [...this.#inFile.keys(), ...this.#overrides.keys(), ...fromVariables]
      return given.filter((each) => each.startsWith(prefix))
    })
  }

  #resolve(key: string, value: string): string {
    return value.replace(REFERENCE, (reference, kind: string, target: string) => {
      const found = kind === 'env' ? this.#sources.env[target] : readFileReference(target)
      if (found !== undefined) return found
      const form = kind === 'env' ? 'Set that variable' : 'It takes a PATH:KEY of a properties file'
      const message = `The setting ${key} refers to ${reference}, which does not exist. ${form}.`
      throw new IcebridgeError('invalid', message)
    })
  }
}

function readFileReference(target: string): string | undefined {
  const colon = target.lastIndexOf(':')
  if (colon < 0) return undefined
  const properties = readProperties(target.slice(0, colon))
  return properties.findLast(({ key }) => key === target.slice(colon + 1))?.value
}
