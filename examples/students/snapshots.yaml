# Compares the source with the target, and writes what differs.
name: students-by-snapshots
source:
  url: ${STUDENTS}
  tables: student_cdc
  capture: diff
sink:
  url: ${STUDENTS}
  table: student_cdc_sync
  import_time: 导入时间
