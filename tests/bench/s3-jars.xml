<!-- What Spark needs to reach S3. hadoop-aws must have the version of the Hadoop inside Spark,
     and Iceberg's bundle the version in tests/spark-jars.xml. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lakevac</groupId>
  <artifactId>s3-jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-aws</artifactId>
      <version>3.4.2</version>
    </dependency>
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-aws-bundle</artifactId>
      <version>1.12.0</version>
    </dependency>
  </dependencies>
</project>
