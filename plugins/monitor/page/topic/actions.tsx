// The buttons that change a topic, each with a dialog that says what will happen.
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { post } from '../shared/api.ts'
import { ConfirmDialog } from '../shared/dialog.tsx'
import { Notice } from '../shared/parts.tsx'
import { useSession } from '../shared/session.ts'
import { type Plan, type Status, topicPath } from './answers.ts'
import { useAsked } from './asked.ts'
import { Findings } from './plan.tsx'
import { type Action, actionsFor } from './steps.ts'

const TO_DISKLESS = { to: 'diskless' }

interface Wording {
  readonly label: string
  readonly style?: 'primary'
  question(name: string): string
  readonly effect: string
  readonly caution?: string
}

const WORDINGS: Readonly<Record<Action, Wording>> = {
  migrate: {
    label: 'Migrate',
    style: 'primary',
    question: (name) => `Move ${name} off Kafka's disks?`,
    effect:
      'The topic is copied to object storage, and then served from there at the same offsets. Producers notice one short pause. It can be rolled back until it is finalized, its rollback window ends, or a transaction writes to it.',
    caution:
      'Every client must use the gateway. Kafka will refuse a producer that goes around it, and such a consumer will see no new records.',
  },
  verify: {
    label: 'Verify',
    question: (name) => `Verify ${name}?`,
    effect:
      'This reads all that Kafka, the diskless log and the table hold of the topic, and compares them. It changes nothing, and the topic stays in use.',
  },
  rollback: {
    label: 'Roll back',
    question: (name) => `Move ${name} back to Kafka's disks?`,
    effect:
      'All that was written since the cutover is copied to Kafka at the same offsets, and Kafka serves the topic again. Producers notice one short pause. The mirror goes on filling the table.',
    caution: "Every client must use the gateway. Leave room on Kafka's disks.",
  },
  finalize: {
    label: 'Finalize',
    question: (name) => `Delete Kafka's copy of ${name}?`,
    effect: "This frees Kafka's disks. The diskless log and the table keep their records.",
    caution: 'The topic can then never be rolled back.',
  },
}

interface Props {
  readonly status: Status
  onStarted(action: Action): void
}

export function Actions({ status, onStarted }: Props): VNode {
  const [asking, setAsking] = useState<Action>()
  const offered = actionsFor(status, useSession())
  const Dialog = asking === 'migrate' ? MigrateDialog : ActionDialog
  return (
    <div class="actions">
      {offered.map((action) => (
        <button
          key={action}
          type="button"
          class={WORDINGS[action].style}
          onClick={() => setAsking(action)}
        >
          {WORDINGS[action].label}
        </button>
      ))}
      {asking !== undefined && (
        <Dialog
          name={status.name}
          action={asking}
          onStarted={onStarted}
          onClose={() => setAsking(undefined)}
        />
      )}
    </div>
  )
}

interface DialogProps extends Pick<Props, 'onStarted'> {
  readonly name: string
  readonly action: Action
  readonly isBlocked?: boolean
  readonly children?: VNode
  onClose(): void
}

function ActionDialog({ name, action, onStarted, children, ...rest }: DialogProps): VNode {
  const { label, question, effect, caution } = WORDINGS[action]
  async function start(): Promise<void> {
    await post(`${topicPath(name)}/${action}`, action === 'migrate' ? TO_DISKLESS : undefined)
    onStarted(action)
  }
  return (
    <ConfirmDialog
      title={question(name)}
      confirmLabel={label}
      isDangerous={action === 'finalize'}
      onConfirm={start}
      {...rest}
    >
      <p>{effect}</p>
      {caution !== undefined && (
        <p>
          <strong>{caution}</strong>
        </p>
      )}
      {children}
    </ConfirmDialog>
  )
}

/** Begins with the same checks as the command, and cannot be confirmed before they have passed. */
function MigrateDialog(props: DialogProps): VNode {
  const path = `${topicPath(props.name)}/migrate`
  const dryRun = { ...TO_DISKLESS, dry_run: true }
  const { answer, refusal } = useAsked<Pick<Plan, 'warnings'>>(path, dryRun)
  return (
    <ActionDialog {...props} isBlocked={answer === undefined}>
      {refusal !== undefined ? (
        <Notice tone="bad">{refusal}</Notice>
      ) : answer !== undefined ? (
        <Findings blockers={[]} warnings={answer.warnings} />
      ) : (
        <Notice tone="plain">Checking the topic and its clients…</Notice>
      )}
    </ActionDialog>
  )
}
