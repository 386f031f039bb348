// Kafka's Java client behind the line protocol that programs.ts describes.

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

public class Transactor {
  private final Properties settings = new Properties();
  private final List<Future<?>> writes = new ArrayList<>();
  private KafkaProducer<String, String> producer;

  public static void main(String[] args) throws IOException {
    var driver = new Transactor();
    driver.settings.put("bootstrap.servers", args[1]);
    driver.settings.put("client.id", args[2]);
    if (args[0].equals("transact")) driver.transact(args[2], args[3]);
    else driver.follow(List.of(args).subList(3, args.length));
  }

  private void transact(String transactionalId, String timeoutMs) throws IOException {
    settings.put("transactional.id", transactionalId);
    settings.put("transaction.timeout.ms", timeoutMs);
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        obey(line.split(" "));
        System.out.println("ok");
      } catch (ExecutionException | InterruptedException | RuntimeException error) {
        sayFailed(error);
      }
    }
  }

  private void obey(String[] fields) throws ExecutionException, InterruptedException {
    switch (fields[0]) {
      case "init" -> {
        // With any time to spare, closing would abort the open transaction.
        if (producer != null) producer.close(Duration.ZERO);
        producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        producer.initTransactions();
      }
      case "begin" -> {
        writes.clear();
        producer.beginTransaction();
      }
      case "send" -> writes.add(producer.send(
          new ProducerRecord<>(fields[1], Integer.valueOf(fields[2]), fields[3], fields[3])));
      case "flush" -> {
        for (var write : writes) write.get();
      }
      case "commit" -> producer.commitTransaction();
      case "abort" -> producer.abortTransaction();
      default -> throw new IllegalArgumentException("Unknown command " + fields[0]);
    }
  }

  private void follow(List<String> topics) {
    settings.put("isolation.level", "read_committed");
    settings.put("auto.offset.reset", "none");
    var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    List<TopicPartition> partitions = topics.stream()
        .flatMap(topic -> consumer.partitionsFor(topic).stream())
        .map(each -> new TopicPartition(each.topic(), each.partition()))
        .toList();
    consumer.assign(partitions);
    consumer.seekToBeginning(partitions);
    while (true) {
      try {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          String place = record.topic() + " " + record.partition() + " " + record.offset();
          System.out.println("record " + place + " " + record.value());
        }
      } catch (KafkaException error) {
        sayFailed(error);
      }
    }
  }

  private static void sayFailed(Exception error) {
    System.out.println(("failed " + error + ", caused by " + error.getCause()).replace('\n', ' '));
  }
}
