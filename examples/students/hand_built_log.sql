-- One row for each student, which every change of that student uses again. It has no before image and no
-- order, and it misses the old number of a student who is given a new one.
SET NAMES utf8mb4;

CREATE TABLE cdc_opt_log (
  id int NOT NULL AUTO_INCREMENT PRIMARY KEY,
  `学号` int,
  `操作` varchar(1) COMMENT 'I, U or D',
  `处理标志` varchar(3) DEFAULT '未处理' COMMENT 'pending, or 已处理 for done'
) ENGINE = InnoDB CHARACTER SET utf8;

DELIMITER ;;

CREATE PROCEDURE log_student(number int, operation char(1))
BEGIN
  IF (SELECT COUNT(*) FROM cdc_opt_log WHERE `学号` = number) > 0 THEN
    UPDATE cdc_opt_log SET `操作` = operation, `处理标志` = '未处理' WHERE `学号` = number;
  ELSE
    INSERT INTO cdc_opt_log (`学号`, `操作`) VALUES (number, operation);
  END IF;
END;;

CREATE TRIGGER student_cdc_insert AFTER INSERT ON student_cdc FOR EACH ROW CALL log_student(NEW.`学号`, 'I');;
CREATE TRIGGER student_cdc_update AFTER UPDATE ON student_cdc FOR EACH ROW CALL log_student(NEW.`学号`, 'U');;
CREATE TRIGGER student_cdc_delete AFTER DELETE ON student_cdc FOR EACH ROW CALL log_student(OLD.`学号`, 'D');;

DELIMITER ;
