// Renders the reference of worker and topic settings.
import { PACKAGE_ROOT } from '../../../runtime/built.ts'
import { discoverPlugins } from '../../../runtime/host/discovery.ts'
import type { AnySettings } from '../../../runtime/host/parts.ts'
import { workerSettings } from '../../../runtime/host/settings.ts'

export const SETTINGS_PAGE = new URL('docs/settings.md', PACKAGE_ROOT)

const INTRODUCTION = `# Settings

<!-- Written by \`npm run generate:settings\`. Change the definitions, not this page. -->

## Worker settings

A worker reads three sources, and a later one overrides an earlier one:

| Source | Example |
|---|---|
| A Java-style \`.properties\` file | \`icebridge start --config config/worker.properties\` |
| Variables: the key in capitals, with \`_\` for \`.\` | \`ICEBRIDGE_REST_PORT=8184\` |
| The command line | \`icebridge start --set rest.port=8184\` |

- A value may use \`\${env:NAME}\`, and \`\${file:PATH:KEY}\` for a key of another properties file.
- An empty value counts as unset.
- An unknown key is refused, naming the nearest known one. An unknown variable only warns.
- In a file, as in Java, a backslash is written \`\\\\\`, and a \`#\` after a value is part of it. Quotes around a value are refused.
`

const TOPIC_INTRODUCTION = `## Topic settings

Set these with \`icebridge migrate --set KEY=VALUE\`, or through the gateway with a Kafka admin client.
Kafka's own topic settings keep their meaning. \`diskless.enable=true\`, or \`ursa.storage.enable=true\`, makes a
topic diskless as it is created, and cannot be changed later.
`

function tableOf(settings: AnySettings): string {
  const sorted = Object.entries(settings).sort(([a], [b]) => (a < b ? -1 : 1))
  const rows = sorted.map(([key, { doc, fallback, required, choices }]) => {
    const unset = required ? 'required' : 'none'
    const options = choices ? ` One of \`${choices.join('`, `')}\`.` : ''
    const cells = [`\`${key}\``, fallback ? `\`${fallback}\`` : unset, doc + options]
    return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`
  })
  return `| Key | Default | Meaning |\n|---|---|---|\n${rows.join('')}`
}

export async function renderSettingsPage(): Promise<string> {
  const plugins = await discoverPlugins([])
  const ofWorkers = workerSettings(plugins.flatMap(({ parts }) => parts))
  const ofTopics = Object.assign({}, ...plugins.map(({ topicSettings }) => topicSettings))
  return [INTRODUCTION, tableOf(ofWorkers), TOPIC_INTRODUCTION, tableOf(ofTopics)].join('\n')
}
