// The alarms of all topics, one notice for each kind.
import type { VNode } from 'preact'
import { counted, formatCount } from '../shared/formats.ts'
import { topicHref } from '../shared/routes.ts'
import type { AlarmGroup } from './summary.ts'

const MAX_CAUSES = 2
const MAX_LINKS = 6

interface Props {
  readonly groups: readonly AlarmGroup[]
  onList(alarm: string): void
}

export function Alarms({ groups, onList }: Props): VNode | null {
  if (groups.length === 0) return null
  return (
    <section class="stack" aria-label="Alarms">
      {groups.map(({ name, topicCount, causes }) => (
        <div key={name} class="notice bad alarm">
          <div class="actions">
            <strong class="toned">{name}</strong>
            <span class="muted">on {counted(topicCount, 'topic')}</span>
            {topicCount > 1 && (
              <button type="button" class="small" onClick={() => onList(name)}>
                List them
              </button>
            )}
          </div>
          {causes.slice(0, MAX_CAUSES).map(([message, topics]) => (
            <div key={topics[0]}>
              <p>{message}</p>
              <p class="actions">
                {topics.slice(0, MAX_LINKS).map((topic) => (
                  <a key={topic} href={topicHref(topic)}>
                    {topic}
                  </a>
                ))}
                {topics.length > MAX_LINKS && (
                  <span class="muted">and {formatCount(topics.length - MAX_LINKS)} more</span>
                )}
              </p>
            </div>
          ))}
          {causes.length > MAX_CAUSES && (
            <p class="muted">The other topics have their messages on their own pages.</p>
          )}
        </div>
      ))}
    </section>
  )
}
