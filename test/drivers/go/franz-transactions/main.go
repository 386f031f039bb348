// franz-go behind the line protocol that transactions/programs.ts describes.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

var background = context.Background()

func main() {
	mode, servers, name, rest := os.Args[1], os.Args[2], os.Args[3], os.Args[4:]
	common := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(servers, ",")...),
		kgo.ClientID(name),
		kgo.MetadataMinAge(250 * time.Millisecond),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)),
	}
	switch mode {
	case "transact":
		timeout := time.Duration(must(strconv.Atoi(rest[0]))) * time.Millisecond
		transact(append(common,
			kgo.TransactionalID(name),
			kgo.TransactionTimeout(timeout),
			kgo.RecordPartitioner(kgo.ManualPartitioner()),
			kgo.ProducerLinger(0)))
	case "follow":
		follow(append(common, kgo.ConsumeTopics(rest...), kgo.FetchIsolationLevel(kgo.ReadCommitted())))
	case "inspect":
		inspect(kadm.NewClient(must(kgo.NewClient(common...))), rest)
	}
}

type producer struct {
	options []kgo.Opt
	client  *kgo.Client
	// Holds the transaction's first failed write.
	refusal chan error
}

func transact(options []kgo.Opt) {
	producer := producer{options: options}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		if err := producer.obey(strings.Fields(input.Text())); err != nil {
			fmt.Println("failed", strings.ReplaceAll(err.Error(), "\n", " "))
		} else {
			fmt.Println("ok")
		}
	}
}

func (p *producer) obey(fields []string) error {
	switch fields[0] {
	case "init":
		if p.client != nil {
			p.client.Close()
		}
		p.client = must(kgo.NewClient(p.options...))
		_, _, err := p.client.ProducerID(background)
		return err
	case "begin":
		p.refusal = make(chan error, 1)
		return p.client.BeginTransaction()
	case "send":
		p.send(fields[1], int32(must(strconv.Atoi(fields[2]))), []byte(fields[3]))
		return nil
	case "flush":
		return p.flush()
	case "commit":
		if err := p.flush(); err != nil {
			return err
		}
		return p.client.EndTransaction(background, kgo.TryCommit)
	case "abort":
		if err := p.client.AbortBufferedRecords(background); err != nil {
			return err
		}
		return p.client.EndTransaction(background, kgo.TryAbort)
	}
	return fmt.Errorf("unknown command %s", fields[0])
}

func (p *producer) send(topic string, partition int32, label []byte) {
	refusal := p.refusal
	record := &kgo.Record{Topic: topic, Partition: partition, Key: label, Value: label}
	p.client.Produce(background, record, func(_ *kgo.Record, err error) {
		if err != nil && len(refusal) == 0 {
			refusal <- err
		}
	})
}

func (p *producer) flush() error {
	if err := p.client.Flush(background); err != nil || len(p.refusal) == 0 {
		return err
	}
	return <-p.refusal
}

func follow(options []kgo.Opt) {
	client := must(kgo.NewClient(options...))
	for {
		fetches := client.PollFetches(background)
		fetches.EachError(func(topic string, partition int32, err error) {
			fmt.Println("failed", topic, partition, err)
		})
		fetches.EachRecord(func(record *kgo.Record) {
			fmt.Println("record", record.Topic, record.Partition, record.Offset, string(record.Value))
		})
	}
}

func inspect(admin *kadm.Client, topics []string) {
	stable := must(admin.ListCommittedOffsets(background, topics...))
	must(0, stable.Error())
	ends := must(admin.ListEndOffsets(background, topics...))
	must(0, ends.Error())
	ends.Each(func(end kadm.ListedOffset) {
		lastStable := stable[end.Topic][end.Partition].Offset
		fmt.Println("partition", end.Topic, end.Partition, lastStable, end.Offset)
	})
	unfinished := []string{"Ongoing", "PrepareCommit", "PrepareAbort", "PrepareEpochFence"}
	for id := range must(admin.ListTransactions(background, nil, unfinished)) {
		fmt.Println("open", id)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
