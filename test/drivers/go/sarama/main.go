// Sarama behind the line protocol that external-client.ts describes.
package main

import (
	"cmp"
	"log"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"icebridge/drivers/lines"
)

// Sarama's default of three tries lasts under a second. Java and librdkafka go on for minutes.
const patientRetries = 600

func main() {
	task := lines.ReadTask()
	sarama.Logger = log.Default()
	config := sarama.NewConfig()
	config.ClientID = cmp.Or(task.Settings["client.id"], config.ClientID)
	if release, isSet := task.Settings["kafka.version"]; isSet {
		config.Version = lines.Must(sarama.ParseKafkaVersion(release))
	}
	switch task.Mode {
	case "produce":
		produce(task, config)
	case "consume":
		consume(task, config)
	default:
		log.Fatalf("The Sarama driver cannot %s", task.Mode)
	}
}

func produce(task lines.Task, config *sarama.Config) {
	config.Net.MaxOpenRequests = 1
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Idempotent = task.IsIdempotent()
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Producer.Retry.Max = patientRetries
	config.Producer.Return.Successes = true
	lines.Check(config.Producer.Compression.UnmarshalText([]byte(task.Settings["compression.type"])))
	producer := lines.Must(sarama.NewAsyncProducer(task.Servers, config))

	var answers sync.WaitGroup
	answers.Go(func() {
		for stored := range producer.Successes() {
			lines.Say("ack", stored.Metadata, stored.Offset)
		}
	})
	answers.Go(func() {
		for refusal := range producer.Errors() {
			lines.Say("refused", refusal.Msg.Metadata, refusal.Err)
		}
	})
	lines.Say("ready")
	for sequence, given := range lines.Input() {
		message := &sarama.ProducerMessage{
			Topic:     task.Topics[0],
			Partition: given.Partition,
			Timestamp: given.Timestamp,
			Key:       sarama.ByteEncoder(given.Key),
			Value:     sarama.ByteEncoder(given.Value),
			Metadata:  sequence,
		}
		for _, header := range given.Headers {
			message.Headers = append(message.Headers, sarama.RecordHeader(header))
		}
		producer.Input() <- message
	}
	producer.AsyncClose()
	answers.Wait()
}

func consume(task lines.Task, config *sarama.Config) {
	offsets, membership := &config.Consumer.Offsets, &config.Consumer.Group
	offsets.Initial = sarama.OffsetOldest
	offsets.AutoCommit.Interval = task.Duration("auto.commit.interval.ms", time.Second)
	membership.InstanceId = task.Settings["group.instance.id"]
	membership.Session.Timeout = task.Duration("session.timeout.ms", 45*time.Second)
	membership.Heartbeat.Interval = task.Duration("heartbeat.interval.ms", 3*time.Second)
	if task.IsCooperative() {
		strategy := sarama.NewBalanceStrategyCooperativeSticky()
		membership.Rebalance.GroupStrategies = []sarama.BalanceStrategy{strategy}
	}
	group := lines.Must(sarama.NewConsumerGroup(task.Servers, task.Settings["group.id"], config))
	lines.Say("ready")
	// Each eager rebalance ends a call of Consume.
	for running := lines.UntilInputEnds(); running.Err() == nil; {
		if err := group.Consume(running, task.Topics, member{}); err != nil && running.Err() == nil {
			lines.Say("error", err)
			time.Sleep(membership.Rebalance.Retry.Backoff)
		}
	}
	lines.Check(group.Close())
}

type member struct{}

func (member) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (member) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (member) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	lines.Say("joined")
	for got := range claim.Messages() {
		record := lines.Record{
			Partition: got.Partition, Timestamp: got.Timestamp, Key: got.Key, Value: got.Value,
		}
		for _, header := range got.Headers {
			record.Headers = append(record.Headers, lines.Header(*header))
		}
		lines.SayRecord(got.Topic, got.Offset, record)
		session.MarkMessage(got, "")
	}
	lines.Say("revoked", claim.Topic(), claim.Partition())
	return nil
}
