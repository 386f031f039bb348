// How a continuous query is known among the connectors and the alarms.

export const CONNECTOR_CLASS = 'SqlQuery'
export const QUERY_ALARM = 'query'
const PREFIX = 'sql-'

export function connectorOf(relationName: string): string {
  return PREFIX + relationName
}

export function relationNameOf(connector: string): string {
  return connector.slice(PREFIX.length)
}
