// What a survey reports, and its words for people.

export interface Finding {
  readonly code: string
  readonly message: string
  readonly remedy: string
}

export interface Report {
  readonly blockers: readonly Finding[]
  readonly not_imported: readonly Finding[]
}

export function describeFindings(findings: readonly Finding[]): string {
  return findings.map(({ message, remedy }) => `- ${message} ${remedy}`).join('\n')
}
