// Asks before a change, and stays open to say why if the change is refused.
import type { ComponentChildren, VNode } from 'preact'
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { messageOf } from './api.ts'
import { Notice } from './parts.tsx'

interface Props {
  readonly title: string
  readonly confirmLabel: string
  readonly isDangerous?: boolean
  /** Holds back the confirming button. */
  readonly isBlocked?: boolean
  /** The dialog closes when it resolves, and shows what it throws. */
  onConfirm(): Promise<unknown>
  onClose(): void
  readonly children?: ComponentChildren
}

/** It is open for as long as it is rendered. */
export function ConfirmDialog(props: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null)
  const titleId = useId()
  const [isBusy, setBusy] = useState(false)
  const [failure, setFailure] = useState<string>()
  useLayoutEffect(() => dialog.current?.showModal(), [])

  async function confirm(event: Event): Promise<void> {
    event.preventDefault()
    if (isBusy || props.isBlocked) return
    setBusy(true)
    setFailure(undefined)
    try {
      await props.onConfirm()
      dialog.current?.close()
    } catch (error) {
      setFailure(messageOf(error))
    }
    setBusy(false)
  }

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={props.onClose}>
      <form class="stack" onSubmit={confirm}>
        <h2 id={titleId}>{props.title}</h2>
        {props.children}
        {failure !== undefined && <Notice tone="bad">{failure}</Notice>}
        <div class="actions end">
          <button type="button" onClick={() => dialog.current?.close()}>
            {isBusy ? 'Close' : 'Cancel'}
          </button>
          <button
            type="submit"
            class={props.isDangerous ? 'danger' : 'primary'}
            aria-disabled={isBusy || props.isBlocked}
          >
            {isBusy ? 'Working…' : props.confirmLabel}
          </button>
        </div>
      </form>
    </dialog>
  )
}
