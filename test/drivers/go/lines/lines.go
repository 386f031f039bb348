// Package lines speaks the line protocol that external-client.ts describes.
package lines

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"strconv"
	"strings"
	"time"
)

const maxLineBytes = 64 << 20

// Task is what the command line asks for.
type Task struct {
	Mode     string
	Topics   []string
	Servers  []string
	Settings map[string]string
}

type Header struct{ Key, Value []byte }

type Record struct {
	Partition  int32
	Timestamp  time.Time
	Key, Value []byte
	Headers    []Header
}

func ReadTask() Task {
	settings := map[string]string{}
	for _, argument := range os.Args[3:] {
		name, value, _ := strings.Cut(argument, "=")
		settings[name] = value
	}
	servers := strings.Split(settings["bootstrap.servers"], ",")
	return Task{os.Args[1], strings.Split(os.Args[2], ","), servers, settings}
}

// Duration is the setting of that name, which is in milliseconds.
func (task Task) Duration(name string, fallback time.Duration) time.Duration {
	text, isSet := task.Settings[name]
	if !isSet {
		return fallback
	}
	return time.Duration(Must(strconv.Atoi(text))) * time.Millisecond
}

func (task Task) IsIdempotent() bool {
	return task.Settings["enable.idempotence"] == "true"
}

func (task Task) IsCooperative() bool {
	return task.Settings["partition.assignment.strategy"] == "cooperative-sticky"
}

// Input yields each record to send, after its sequence.
func Input() iter.Seq2[string, Record] {
	return func(yield func(string, Record) bool) {
		input := bufio.NewScanner(os.Stdin)
		input.Buffer(nil, maxLineBytes)
		for input.Scan() {
			fields := strings.Split(input.Text(), " ")
			if !yield(fields[0], parseRecord(fields[1:])) {
				return
			}
		}
		Check(input.Err())
	}
}

// UntilInputEnds is cancelled when the test asks a consumer to stop.
func UntilInputEnds() context.Context {
	running, cancel := context.WithCancel(context.Background())
	go func() {
		Must(io.Copy(io.Discard, os.Stdin))
		cancel()
	}()
	return running
}

func Say(fields ...any) {
	line := strings.TrimSuffix(fmt.Sprintln(fields...), "\n")
	fmt.Println(strings.ReplaceAll(line, "\n", " "))
}

func SayRecord(topic string, offset int64, record Record) {
	fields := []any{"record", topic, record.Partition, offset, record.Timestamp.UnixMilli()}
	fields = append(fields, encode(record.Key), encode(record.Value))
	for _, header := range record.Headers {
		fields = append(fields, encode(header.Key), encode(header.Value))
	}
	Say(fields...)
}

func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Must[T any](value T, err error) T {
	Check(err)
	return value
}

func parseRecord(fields []string) Record {
	record := Record{
		Partition: int32(Must(strconv.Atoi(fields[0]))),
		Timestamp: time.UnixMilli(Must(strconv.ParseInt(fields[1], 10, 64))),
		Key:       decode(fields[2]),
		Value:     decode(fields[3]),
	}
	for index := 4; index < len(fields); index += 2 {
		record.Headers = append(record.Headers, Header{decode(fields[index]), decode(fields[index+1])})
	}
	return record
}

func decode(field string) []byte {
	if field == "-" {
		return nil
	}
	return Must(base64.StdEncoding.DecodeString(field))
}

func encode(bytes []byte) string {
	if bytes == nil {
		return "-"
	}
	return base64.StdEncoding.EncodeToString(bytes)
}
