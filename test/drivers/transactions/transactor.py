"""librdkafka behind the line protocol that programs.ts describes."""

import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition


def retrying(step):
    """librdkafka leaves it to the application to resume a step that it calls retriable."""
    while True:
        try:
            return step()
        except KafkaException as failure:
            if not failure.args[0].retriable():
                raise


class Transactor:
    def __init__(self, settings):
        self.settings = settings
        self.refusals = []

    def init(self):
        self.producer = Producer(self.settings)
        retrying(self.producer.init_transactions)

    def begin(self):
        self.refusals = []
        self.producer.begin_transaction()

    def send(self, topic, partition, label):
        self.producer.produce(topic, label, label, int(partition), on_delivery=self.on_delivery)

    def on_delivery(self, error, _message):
        if error:
            self.refusals.append(error)

    def flush(self):
        self.producer.flush()
        if self.refusals:
            raise KafkaException(self.refusals[0])

    def commit(self):
        retrying(self.producer.commit_transaction)

    def abort(self):
        retrying(self.producer.abort_transaction)


def transact(settings, timeout_ms):
    own = {"transactional.id": settings["client.id"], "transaction.timeout.ms": timeout_ms}
    transactor = Transactor({**settings, **own})
    for line in sys.stdin:
        command, *fields = line.split()
        try:
            getattr(transactor, command)(*fields)
            print("ok", flush=True)
        except (KafkaException, SystemError) as failure:
            # A fatal error that is raised within a callback arrives wrapped in a SystemError.
            print("failed", failure.__cause__ or failure, flush=True)


def follow(settings, *topics):
    own = {
        "group.id": settings["client.id"],
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "auto.offset.reset": "error",
        "check.crcs": True,
    }
    consumer = Consumer({**settings, **own})
    consumer.assign(
        [
            TopicPartition(topic, partition, OFFSET_BEGINNING)
            for topic in topics
            for partition in consumer.list_topics(topic).topics[topic].partitions
        ]
    )
    while True:
        message = consumer.poll()
        if message.error():
            print("failed", message.error(), flush=True)
        else:
            place = message.topic(), message.partition(), message.offset()
            print("record", *place, message.value().decode(), flush=True)


mode, servers, name, *rest = sys.argv[1:]
{"transact": transact, "follow": follow}[mode]({"bootstrap.servers": servers, "client.id": name}, *rest)
