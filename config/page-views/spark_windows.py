"""Reads the table of page-views.sql with Spark, then computes the same windows from its topic."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

gateway, catalog = sys.argv[1:]
spark = (
    SparkSession.builder.config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
    .config("spark.sql.catalog.lake.type", "rest")
    .config("spark.sql.catalog.lake.uri", catalog)
    .getOrCreate()
)
columns = ["window_start", "country", "views", "visitors"]
spark.table("lake.web.views_per_minute").select(columns).show(1000, truncate=False)

(
    spark.readStream.format("kafka")
    .option("kafka.bootstrap.servers", gateway)
    .option("subscribe", "enriched_views")
    .option("startingOffsets", "earliest")
    .load()
    .selectExpr("from_json(string(value), 'viewed timestamp, visitor string, country string') v")
    .select("v.*")
    .withWatermark("viewed", "10 seconds")
    .groupBy(F.window("viewed", "1 minute"), "country")
    .agg(F.count("*").alias("views"), F.size(F.collect_set("visitor")).alias("visitors"))
    .withColumn("window_start", F.col("window.start"))
    .select(columns)
    .writeStream.start(format="console", numRows=1000, truncate=False)
    .awaitTermination()
)
