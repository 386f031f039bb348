// The names of the marker topics. The transactions themselves are a service of the gateway's.
export { markerTopicOf, topicIdIn } from './names.ts'
