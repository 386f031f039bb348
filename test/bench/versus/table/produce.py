"""Sends a file's values with librdkafka at a fixed rate. Kafka's perf tool can send only text."""

import sys
import time

from confluent_kafka import Producer

servers, topic, path, rate = sys.argv[1:]
failures = []
producer = Producer(
    {
        "bootstrap.servers": servers,
        "enable.idempotence": True,
        "compression.type": "zstd",
        "linger.ms": 100,
        "delivery.report.only.error": True,
        "on_delivery": lambda error, _: error and failures.append(error),
    }
)
producer.list_topics(topic, timeout=60)

sent = 0
started = time.monotonic()
with open(path, "rb") as values:
    while length := values.read(2):
        value = values.read(int.from_bytes(length, "big"))
        while True:
            try:
                producer.produce(topic, value)
                break
            except BufferError:
                producer.poll(0.05)
        sent += 1
        if sent % 100 == 0:
            time.sleep(max(0, started + sent / int(rate) - time.monotonic()))
producer.flush()
if failures:
    sys.exit(f"{len(failures)} records were not delivered: {failures[0]}")
print(sent / (time.monotonic() - started))
