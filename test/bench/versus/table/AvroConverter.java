// Stands in for Confluent's Avro converter, which is not on Maven Central. It is given the one
// schema, and hands the sink plain maps, as the JSON converter does.

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericEnumSymbol;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.storage.Converter;

public class AvroConverter implements Converter {
  private static final int PREFIX_BYTES = 5;

  private GenericDatumReader<GenericRecord> reader;
  private BinaryDecoder decoder;

  @Override
  public void configure(Map<String, ?> settings, boolean isKey) {
    var parser = new org.apache.avro.Schema.Parser();
    reader = new GenericDatumReader<>(parser.parse((String) settings.get("schema")));
  }

  @Override
  public SchemaAndValue toConnectData(String topic, byte[] value) {
    int length = value.length - PREFIX_BYTES;
    decoder = DecoderFactory.get().binaryDecoder(value, PREFIX_BYTES, length, decoder);
    try {
      return new SchemaAndValue(null, plain(reader.read(null, decoder)));
    } catch (IOException cause) {
      throw new DataException("A value in " + topic + " does not fit the schema", cause);
    }
  }

  @Override
  public byte[] fromConnectData(String topic, Schema schema, Object value) {
    throw new UnsupportedOperationException("This converter only serves sinks");
  }

  private static Object plain(Object value) {
    if (value instanceof GenericRecord record) {
      var fields = new HashMap<String, Object>();
      for (var field : record.getSchema().getFields()) {
        fields.put(field.name(), plain(record.get(field.pos())));
      }
      return fields;
    }
    if (value instanceof List<?> items) return items.stream().map(AvroConverter::plain).toList();
    boolean isText = value instanceof CharSequence || value instanceof GenericEnumSymbol;
    return isText ? value.toString() : value;
  }
}
