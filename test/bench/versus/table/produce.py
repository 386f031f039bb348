"""Sends a file's values with librdkafka at a fixed rate. Kafka's perf tool can send only text."""

import sys
import time

from confluent_kafka import Producer

RECORDS_A_TURN = 100

servers, topic, path, rate, count = sys.argv[1:]
failures = []
settings = {
    "bootstrap.servers": servers,
    "enable.idempotence": True,
    "compression.type": "zstd",
    "linger.ms": 100,
    "delivery.report.only.error": True,
    "on_delivery": lambda error, _: error and failures.append(error),
}
producers = [Producer(settings) for _ in range(int(count))]
for producer in producers:
    producer.list_topics(topic, timeout=60)

sent = 0
started = time.monotonic()
with open(path, "rb") as values:
    while length := values.read(2):
        value = values.read(int.from_bytes(length, "big"))
        producer = producers[sent // RECORDS_A_TURN % len(producers)]
        while True:
            try:
                producer.produce(topic, value)
                break
            except BufferError:
                producer.poll(0.05)
        sent += 1
        if sent % RECORDS_A_TURN == 0:
            time.sleep(max(0, started + sent / int(rate) - time.monotonic()))
for producer in producers:
    producer.flush()
if failures:
    sys.exit(f"{len(failures)} records were not delivered: {failures[0]}")
print(sent / (time.monotonic() - started))
