# Copies the rows, and then reads the binlog.
name: students-by-binlog
source:
  url: ${STUDENTS}
  tables: student_cdc
  capture: log
sink:
  url: ${STUDENTS}
  table: student_cdc_sync
  import_time: 导入时间
