SET NAMES utf8mb4;

INSERT INTO student_cdc VALUES (7, '白露', '女', '一班', 16, 95, 161, '10000000007', CURDATE(), CURDATE());
UPDATE student_cdc SET `成绩` = 82, `更新时间` = CURDATE() WHERE `学号` = 2;
UPDATE student_cdc SET `学号` = 8, `更新时间` = CURDATE() WHERE `学号` = 6;
DELETE FROM student_cdc WHERE `学号` = 4;
