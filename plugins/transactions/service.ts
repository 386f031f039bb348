// Marker topics, and Kafka's coordinators. The transactions themselves are the gateway's service.
export { Coordinators } from './coordinators.ts'
export { markerTopicOf, topicIdIn } from './names.ts'
export { hasStoredAllMarkers } from './stored.ts'
