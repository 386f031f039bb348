"""Writes orders 0 to 11 to each topic with Confluent's serializers, amid aborted transactions.

A topic's name is its format, then `-prefix` or `-header`, and then anything.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "engines"))

from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.serialization import MessageField, SerializationContext
from orders import FORMATS

servers, url, *topics = sys.argv[1:]
registry = SchemaRegistryClient({"url": url})
producer = Producer(
    {"bootstrap.servers": servers, "transactional.id": topics[0], "compression.type": "zstd"}
)
producer.init_transactions()


def send(topic, numbers):
    name, framing, _ = topic.split("-")
    writer = FORMATS[name](registry)
    if framing == "header":
        for serializer in getattr(writer, "serializers", None) or writer.orders:
            serializer._schema_id_serializer = header_schema_id_serializer
    for number in numbers:
        context = SerializationContext(topic, MessageField.VALUE, [])
        value = writer.write(number, number != 4, context)
        producer.produce(topic, value, str(number % 4), number % 2, headers=context.headers)


for numbers, commits in [(range(6), True), (range(20, 24), False), (range(6, 12), True), ([31], False)]:
    producer.begin_transaction()
    for topic in topics:
        send(topic, numbers)
    producer.flush()
    if commits:
        producer.commit_transaction()
    else:
        producer.abort_transaction()
