# Installs triggers and a log table, copies the rows, and then reads the log.
name: students-by-triggers
source:
  url: ${STUDENTS}
  tables: student_cdc
  capture: trigger
sink:
  url: ${STUDENTS}
  table: student_cdc_sync
  import_time: 导入时间
