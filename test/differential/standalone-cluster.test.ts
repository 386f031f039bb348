// Compares the answers that describe the cluster, and those about topics that do not exist.
import { compareStandalone } from './standalone.ts'
import { discovery } from './steps/discovery.ts'

compareStandalone({ families: { 'brokers, topics and coordinators': discovery } })
