// franz-go behind the line protocol that external-client.ts describes.
package main

import (
	"cmp"
	"context"
	"log"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"icebridge/drivers/lines"
)

var background = context.Background()

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

func main() {
	task := lines.ReadTask()
	options := []kgo.Opt{
		kgo.SeedBrokers(task.Servers...),
		kgo.ClientID(cmp.Or(task.Settings["client.id"], "franz-go")),
		kgo.MetadataMinAge(250 * time.Millisecond),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)),
	}
	switch task.Mode {
	case "produce":
		produce(task, options)
	case "consume", "commit":
		consume(task, append(options, groupOptions(task)...))
	default:
		log.Fatalf("The franz-go driver cannot %s", task.Mode)
	}
}

func produce(task lines.Task, options []kgo.Opt) {
	options = append(options,
		kgo.DefaultProduceTopic(task.Topics[0]),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(codecs[task.Settings["compression.type"]]))
	if !task.IsIdempotent() {
		options = append(options, kgo.DisableIdempotentWrite())
	}
	client := lines.Must(kgo.NewClient(options...))
	defer client.Close()
	lines.Say("ready")
	for sequence, given := range lines.Input() {
		record := &kgo.Record{
			Partition: given.Partition, Timestamp: given.Timestamp, Key: given.Key, Value: given.Value,
		}
		for _, each := range given.Headers {
			header := kgo.RecordHeader{Key: string(each.Key), Value: each.Value}
			record.Headers = append(record.Headers, header)
		}
		client.Produce(background, record, func(stored *kgo.Record, err error) {
			if err == nil {
				lines.Say("ack", sequence, stored.Offset)
			} else {
				lines.Say("refused", sequence, err)
			}
		})
	}
	lines.Check(client.Flush(background))
}

func groupOptions(task lines.Task) []kgo.Opt {
	balancer := kgo.RangeBalancer()
	if task.IsCooperative() {
		balancer = kgo.CooperativeStickyBalancer()
	}
	options := []kgo.Opt{
		kgo.ConsumerGroup(task.Settings["group.id"]),
		kgo.ConsumeTopics(task.Topics...),
		kgo.Balancers(balancer),
		kgo.SessionTimeout(task.Duration("session.timeout.ms", 45*time.Second)),
		kgo.HeartbeatInterval(task.Duration("heartbeat.interval.ms", 3*time.Second)),
		kgo.OnPartitionsAssigned(onAssigned),
		kgo.OnPartitionsRevoked(onRevoked),
		kgo.OnPartitionsLost(sayRevoked),
		kgo.BlockRebalanceOnPoll(),
	}
	if id, isStatic := task.Settings["group.instance.id"]; isStatic {
		options = append(options, kgo.InstanceID(id))
	}
	if task.Mode == "commit" {
		return append(options, kgo.DisableAutoCommit())
	}
	interval := task.Duration("auto.commit.interval.ms", 5*time.Second)
	return append(options, kgo.AutoCommitInterval(interval))
}

func onAssigned(_ context.Context, _ *kgo.Client, given map[string][]int32) {
	if len(given) > 0 {
		lines.Say("joined")
	}
}

func onRevoked(ctx context.Context, client *kgo.Client, taken map[string][]int32) {
	if err := client.CommitUncommittedOffsets(background); err != nil {
		log.Print(err)
	}
	sayRevoked(ctx, client, taken)
}

func sayRevoked(_ context.Context, _ *kgo.Client, taken map[string][]int32) {
	for topic, partitions := range taken {
		for _, partition := range partitions {
			lines.Say("revoked", topic, partition)
		}
	}
}

func consume(task lines.Task, options []kgo.Opt) {
	client := lines.Must(kgo.NewClient(options...))
	defer client.CloseAllowingRebalance()
	lines.Say("ready")
	for running := lines.UntilInputEnds(); running.Err() == nil; client.AllowRebalance() {
		fetches := client.PollFetches(running)
		fetches.EachError(func(topic string, partition int32, err error) {
			if running.Err() == nil {
				lines.Say("error", topic, partition, err)
			}
		})
		fetches.EachRecord(sayRecord)
		if task.Mode == "commit" {
			commit(client, fetches.Records())
		}
	}
}

func commit(client *kgo.Client, records []*kgo.Record) {
	if err := client.CommitRecords(background, records...); err != nil {
		log.Print(err)
		return
	}
	for _, record := range records {
		lines.Say("committed", record.Topic, record.Partition, record.Offset+1)
	}
}

func sayRecord(got *kgo.Record) {
	record := lines.Record{
		Partition: got.Partition, Timestamp: got.Timestamp, Key: got.Key, Value: got.Value,
	}
	for _, each := range got.Headers {
		record.Headers = append(record.Headers, lines.Header{Key: []byte(each.Key), Value: each.Value})
	}
	lines.SayRecord(got.Topic, got.Offset, record)
}
