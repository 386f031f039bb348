"""A Structured Streaming job that appends a topic of orders, in JSON or Avro, to a table."""

import json
import sys

from pyspark.sql import SparkSession
from pyspark.sql.avro.functions import from_avro
from pyspark.sql.functions import col, expr, from_json

job = json.loads(sys.argv[1])
spark = SparkSession.builder.config(map=job["settings"]).getOrCreate()
spark.sparkContext.setLogLevel("ERROR")

if job["format"] == "json":
    order = from_json(col("value").cast("string"), spark.table(job["table"]).schema)
else:
    # The first five bytes name the schema in the registry.
    order = from_avro(expr("substring(value, 6)"), job["avroSchema"])

query = (
    spark.readStream.format("kafka")
    .option("kafka.bootstrap.servers", job["bootstrapServers"])
    .option("subscribe", job["topic"])
    .option("startingOffsets", "earliest")
    .load()
    .select(order.alias("parsed"))
    .select("parsed.*")
    .writeStream.option("checkpointLocation", job["checkpoint"])
    .trigger(processingTime=f"{job['commitMs']} milliseconds")
    .toTable(job["table"])
)
print("streaming", flush=True)
query.awaitTermination()
