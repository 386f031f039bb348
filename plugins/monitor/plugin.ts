// Wires the monitor's parts. Nothing needs them, and they change no record.
import { alarmsProvider } from './alarms/part.ts'
import { contentsProvider } from './contents/part.ts'
import { costProvider } from './cost/part.ts'
import { LAG_PROVIDERS } from './lag/part.ts'
import { surveyProvider } from './survey/part.ts'
import { UI_PROVIDER } from './ui/part.ts'
import { workersProvider } from './workers/part.ts'

export default [
  alarmsProvider,
  contentsProvider,
  workersProvider,
  surveyProvider,
  ...LAG_PROVIDERS,
  costProvider,
  UI_PROVIDER,
]
