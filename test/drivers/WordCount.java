// A Kafka Streams application that counts words exactly once, and emits every count.
// It takes `INPUT OUTPUT SETTING=VALUE...`, and ends when its input does.
// It prints: state STATE | restored COUNT | error TEXT
import java.util.List;
import java.util.Properties;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.StateRestoreListener;

public class WordCount {
  public static void main(String[] args) throws Exception {
    var settings = new Properties();
    for (String setting : List.of(args).subList(2, args.length)) {
      String[] parts = setting.split("=", 2);
      settings.put(parts[0], parts[1]);
    }
    var text = Serdes.String();
    var builder = new StreamsBuilder();
    builder
        .stream(args[0], Consumed.with(text, text))
        .flatMapValues(line -> List.of(line.split(" ")))
        .groupBy((key, word) -> word, Grouped.with("words", text, text))
        .count(Materialized.as("counts"))
        .toStream()
        .mapValues(count -> "{\"count\":" + count + "}")
        .to(args[1], Produced.with(text, text));

    try (var streams = new KafkaStreams(builder.build(), settings)) {
      streams.setStateListener((state, before) -> System.out.println("state " + state));
      streams.setGlobalStateRestoreListener(new Restorations());
      streams.setUncaughtExceptionHandler(
          error -> {
            System.out.println("error " + error + ": " + error.getCause());
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
          });
      streams.start();
      System.in.readAllBytes();
    }
  }

  static class Restorations implements StateRestoreListener {
    public void onRestoreStart(TopicPartition partition, String store, long from, long to) {}

    public void onBatchRestored(TopicPartition partition, String store, long offset, long count) {}

    public void onRestoreEnd(TopicPartition partition, String store, long count) {
      System.out.println("restored " + count);
    }
  }
}
