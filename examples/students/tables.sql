SET NAMES utf8mb4;

CREATE TABLE student_cdc (
  `学号` int NOT NULL AUTO_INCREMENT PRIMARY KEY COMMENT 'student number',
  `姓名` varchar(10) COMMENT 'name',
  `性别` varchar(3) COMMENT 'sex',
  `班级` varchar(6) COMMENT 'class',
  `年龄` int COMMENT 'age',
  `成绩` int COMMENT 'score',
  `身高` int COMMENT 'height',
  `手机` varchar(12) COMMENT 'phone',
  `插入时间` varchar(20) COMMENT 'the date of the insert',
  `更新时间` varchar(20) COMMENT 'the date of the last update'
) ENGINE = InnoDB CHARACTER SET utf8;

CREATE TABLE student_cdc_sync (
  id int NOT NULL AUTO_INCREMENT PRIMARY KEY,
  `学号` int,
  `姓名` varchar(10),
  `性别` varchar(3),
  `班级` varchar(10),
  `年龄` int,
  `成绩` int,
  `身高` int,
  `手机` varchar(13),
  `插入时间` varchar(20),
  `更新时间` varchar(20),
  `导入时间` varchar(20) COMMENT 'when the row was synced'
) ENGINE = InnoDB CHARACTER SET utf8;

INSERT INTO student_cdc VALUES
  (1, '陈晨', '女', '一班', 17, 91, 163, '10000000001', '2024-09-01', '2024-09-01'),
  (2, '林海', '男', '一班', 18, 78, 176, '10000000002', '2024-09-01', '2024-09-01'),
  (3, '欧阳雪', '女', '二班', 17, 85, 168, NULL, '2024-09-01', '2024-09-02'),
  (4, '高远', '男', '二班', 16, 66, 171, '10000000004', '2024-09-02', '2024-09-02'),
  (5, '苏禾', '女', '三班', 18, NULL, 159, '', '2024-09-02', '2024-09-03'),
  (6, '江舟', '男', '三班', 17, 88, 180, '10000000006', '2024-09-03', '2024-09-03');
