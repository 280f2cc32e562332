# Reads the rows whose date of update is the latest or later. It sees no delete: `levada verify --repair` finds those.
name: students-by-timestamps
source:
  url: ${STUDENTS}
  tables: student_cdc
  capture: poll
  cursor: 更新时间
sink:
  url: ${STUDENTS}
  table: student_cdc_sync
  import_time: 导入时间
