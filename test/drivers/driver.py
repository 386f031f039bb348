"""librdkafka behind the line protocol that external-client.ts describes."""

import sys
import threading
from base64 import b64decode, b64encode
from functools import partial

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)


def say(*fields):
    sys.stdout.write(" ".join(map(str, fields)).replace("\n", " ") + "\n")
    sys.stdout.flush()


def decode(field):
    return None if field == "-" else b64decode(field)


def encode(data):
    return "-" if data is None else b64encode(data).decode()


def on_client_error(error):
    """librdkafka recovers by itself from all but fatal errors, and reports them only as news."""
    if error.fatal():
        say("error", error)


def on_delivery(sequence, error, message):
    if error:
        say("refused", sequence, error)
    else:
        offset = message.offset()
        say("ack", sequence, -1 if offset is None else offset)


def say_record(message):
    parts = [message.key(), message.value()]
    for name, value in message.headers() or []:
        parts += [name.encode(), value]
    place = message.topic(), message.partition(), message.offset()
    say("record", *place, message.timestamp()[1], *map(encode, parts))


def send_input(producer, topic):
    for line in sys.stdin:
        sequence, partition, timestamp, *fields = line.rstrip("\n").split(" ")
        key, value, *headers = map(decode, fields)
        try:
            producer.produce(
                topic,
                key=key,
                value=value,
                partition=int(partition),
                timestamp=int(timestamp),
                headers=[(name.decode(), data) for name, data in zip(headers[::2], headers[1::2])],
                on_delivery=partial(on_delivery, sequence),
            )
        except (BufferError, KafkaException) as error:
            say("refused", sequence, error)


def in_background(work, *args):
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread


def produce(topic, settings):
    producer = Producer(settings)
    producer.list_topics(topic, timeout=60)
    say("ready")
    sender = in_background(send_input, producer, topic)
    while sender.is_alive():
        producer.poll(0.1)
    producer.flush()


def on_assign(_, given):
    if given:
        say("joined")


def on_revoke(_, taken):
    for each in taken:
        say("revoked", each.topic, each.partition)


def commit(consumer, message):
    try:
        for each in consumer.commit(message, asynchronous=False):
            if each.error:
                raise KafkaException(each.error)
            say("committed", each.topic, each.partition, each.offset)
    except KafkaException as error:
        print(error, file=sys.stderr)


def consume(topics, settings, commits_each_poll=False):
    consumer = Consumer({"check.crcs": True, **settings})
    consumer.subscribe(topics.split(","), on_assign=on_assign, on_revoke=on_revoke)
    say("ready")
    reader = in_background(sys.stdin.read)
    while reader.is_alive():
        message = consumer.poll(0.2)
        if message is None:
            continue
        if message.error():
            say("error", message.error())
        else:
            say_record(message)
            if commits_each_poll:
                commit(consumer, message)
    consumer.close()


def read(topic, settings):
    defaults = {"group.id": "reader", "check.crcs": True, "enable.partition.eof": True}
    consumer = Consumer({**defaults, **settings})
    say("ready")
    described = consumer.list_topics(topic, timeout=60).topics[topic]
    if described.error:
        raise KafkaException(described.error)
    unfinished = set(described.partitions)
    consumer.assign([TopicPartition(topic, each, OFFSET_BEGINNING) for each in unfinished])
    while unfinished:
        message = consumer.poll()
        if not message.error():
            say_record(message)
        elif message.error().code() == KafkaError._PARTITION_EOF:
            unfinished.discard(message.partition())
        else:
            raise KafkaException(message.error())
    consumer.close()


mode, topics, *pairs = sys.argv[1:]
given = dict(pair.split("=", 1) for pair in pairs)
modes = {
    "produce": produce,
    "consume": consume,
    "commit": partial(consume, commits_each_poll=True),
    "read": read,
}
modes[mode](topics, {"error_cb": on_client_error, **given})
