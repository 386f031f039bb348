// Reads which kind of table a topic's settings ask for, however the user spelled it.
import type { SettingTexts } from '../../runtime/settings.ts'

export function tableModeOf(settings: SettingTexts): string {
  return settings['iceberg.mode']?.trim().toLowerCase() ?? 'shared'
}
