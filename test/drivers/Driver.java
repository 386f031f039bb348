// Kafka's Java client behind the line protocol that external-client.ts describes.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

public class Driver {
  private static final BufferedReader INPUT = new BufferedReader(new InputStreamReader(System.in));

  public static void main(String[] args) throws IOException {
    var settings = new Properties();
    for (String argument : List.of(args).subList(2, args.length)) {
      String[] pair = argument.split("=", 2);
      settings.put(pair[0], pair[1]);
    }
    switch (args[0]) {
      case "produce" -> produce(args[1], settings);
      case "consume" -> consume(List.of(args[1].split(",")), settings, false);
      case "commit" -> consume(List.of(args[1].split(",")), settings, true);
      default -> read(args[1], settings);
    }
  }

  private static void produce(String topic, Properties settings) throws IOException {
    var bytes = new ByteArraySerializer();
    try (var producer = new KafkaProducer<>(settings, bytes, bytes)) {
      producer.partitionsFor(topic);
      say("ready");
      for (String line; (line = INPUT.readLine()) != null; ) {
        String[] fields = line.split(" ", -1);
        producer.send(parseRecord(topic, fields), (stored, error) -> {
          if (error == null) say("ack " + fields[0] + " " + stored.offset());
          else say("refused " + fields[0] + " " + error);
        });
      }
    }
  }

  private static ProducerRecord<byte[], byte[]> parseRecord(String topic, String[] fields) {
    var record = new ProducerRecord<>(
        topic, Integer.valueOf(fields[1]), Long.valueOf(fields[2]), decode(fields[3]), decode(fields[4]));
    for (int index = 5; index < fields.length; index += 2) {
      record.headers().add(new String(decode(fields[index]), UTF_8), decode(fields[index + 1]));
    }
    return record;
  }

  private static void consume(List<String> topics, Properties settings, boolean commitsEachPoll) {
    var inputEnded = CompletableFuture.supplyAsync(() -> INPUT.lines().count());
    try (var consumer = newConsumer(settings)) {
      consumer.subscribe(topics, new ConsumerRebalanceListener() {
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
          if (!partitions.isEmpty()) say("joined");
        }

        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
          for (var each : partitions) say("revoked " + each.topic() + " " + each.partition());
        }
      });
      say("ready");
      while (!inputEnded.isDone()) {
        try {
          var nextOffsets = poll(consumer);
          if (commitsEachPoll && !nextOffsets.isEmpty()) commit(consumer, nextOffsets);
        } catch (KafkaException error) {
          say("error " + error + ", caused by " + error.getCause());
        }
      }
    }
  }

  private static void commit(
      KafkaConsumer<byte[], byte[]> consumer, Map<TopicPartition, OffsetAndMetadata> offsets) {
    try {
      consumer.commitSync(offsets);
      offsets.forEach((place, next) ->
          say("committed " + place.topic() + " " + place.partition() + " " + next.offset()));
    } catch (RebalanceInProgressException error) {
      System.err.println(error);
    }
  }

  private static void read(String topic, Properties settings) {
    try (var consumer = newConsumer(settings)) {
      say("ready");
      List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
          .map(each -> new TopicPartition(topic, each.partition()))
          .toList();
      if (partitions.isEmpty()) throw new KafkaException("There is no topic " + topic);
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
        poll(consumer);
      }
    }
  }

  private static KafkaConsumer<byte[], byte[]> newConsumer(Properties settings) {
    return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  /** Returns the offsets that follow the records which it got. */
  private static Map<TopicPartition, OffsetAndMetadata> poll(KafkaConsumer<byte[], byte[]> consumer) {
    var nextOffsets = new HashMap<TopicPartition, OffsetAndMetadata>();
    for (var record : consumer.poll(Duration.ofMillis(200))) {
      var place = new TopicPartition(record.topic(), record.partition());
      nextOffsets.put(place, new OffsetAndMetadata(record.offset() + 1));
      var line = new StringBuilder("record " + record.topic() + " " + record.partition());
      line.append(" " + record.offset() + " " + record.timestamp());
      line.append(" " + encode(record.key()) + " " + encode(record.value()));
      for (var header : record.headers()) {
        line.append(" " + encode(header.key().getBytes(UTF_8)) + " " + encode(header.value()));
      }
      say(line.toString());
    }
    return nextOffsets;
  }

  private static byte[] decode(String field) {
    return field.equals("-") ? null : Base64.getDecoder().decode(field);
  }

  private static String encode(byte[] bytes) {
    return bytes == null ? "-" : Base64.getEncoder().encodeToString(bytes);
  }

  private static void say(String line) {
    System.out.println(line.replace('\n', ' '));
  }
}
