// Compares the answers to admin clients: topics, partitions and settings.
import { ALLOWED_ADMIN } from './allowed-admin.ts'
import { compareStandalone } from './standalone.ts'
import { administration } from './steps/admin.ts'
import { settingRanges } from './steps/admin-configs.ts'

compareStandalone({
  families: { 'topics and their settings': administration, 'ranges of settings': settingRanges },
  differences: {
    allowed: ALLOWED_ADMIN,
    page: 'compatibility.md',
    heading: 'Differences in administration',
  },
  settings: { 'num.partitions': 2 },
})
