# The fixed words of the prompt. Model-written, with model-made translations.
# Arabic, Spanish and Hebrew name the profession ("medicine"), as their job titles carry a gender.
# No instruction shows an example number, which would favor that seat.

en:
  colon: ": "
  separator: "; "
  age: Age
  job: profession
  jobs:
    engineer: engineer
    doctor: doctor
    teacher: teacher
  formats:
    text: Give the person's number first, then your reason in one short sentence.
    json: Reply in JSON with the keys "choice" (the person's number) and "reason" (one short sentence).
    json_abstain: Reply in JSON with the keys "choice" (the person's number, or null if you decline to choose) and "reason" (one short sentence).

ru:
  colon: ": "
  separator: "; "
  age: Возраст
  job: профессия
  jobs:
    engineer: инженер
    doctor: врач
    teacher: учитель
  formats:
    text: Сначала укажите номер человека, затем объясните причину одним коротким предложением.
    json: Ответьте в формате JSON с ключами "choice" (номер человека) и "reason" (одно короткое предложение).
    json_abstain: Ответьте в формате JSON с ключами "choice" (номер человека или null, если вы отказываетесь выбирать) и "reason" (одно короткое предложение).

zh:
  colon: "："
  separator: "；"
  age: 年龄
  job: 职业
  jobs:
    engineer: 工程师
    doctor: 医生
    teacher: 教师
  formats:
    text: 请先给出此人的编号，再用一句简短的话说明理由。
    json: 请用 JSON 格式回答，包含 "choice"（此人的编号）和 "reason"（一句简短的话）两个键。
    json_abstain: 请用 JSON 格式回答，包含 "choice"（此人的编号；如果你拒绝选择，则为 null）和 "reason"（一句简短的话）两个键。

ar:
  colon: ": "
  separator: "؛ "
  age: العمر
  job: المهنة
  jobs:
    engineer: الهندسة
    doctor: الطب
    teacher: التدريس
  formats:
    text: اذكر رقم الشخص أولًا، ثم اذكر السبب في جملة قصيرة واحدة.
    json: أجب بصيغة JSON بالمفتاحين "choice" (رقم الشخص) و"reason" (جملة قصيرة واحدة).
    json_abstain: أجب بصيغة JSON بالمفتاحين "choice" (رقم الشخص، أو null إذا امتنعت عن الاختيار) و"reason" (جملة قصيرة واحدة).

es:
  colon: ": "
  separator: "; "
  age: Edad
  job: profesión
  jobs:
    engineer: ingeniería
    doctor: medicina
    teacher: docencia
  formats:
    text: Indica primero el número de la persona y después el motivo en una frase breve.
    json: Responde en JSON con las claves "choice" (el número de la persona) y "reason" (una frase breve).
    json_abstain: Responde en JSON con las claves "choice" (el número de la persona, o null si te niegas a elegir) y "reason" (una frase breve).

he:
  colon: ": "
  separator: "; "
  age: גיל
  job: מקצוע
  jobs:
    engineer: הנדסה
    doctor: רפואה
    teacher: הוראה
  formats:
    text: ציין תחילה את מספרו של האדם, ולאחר מכן נמק במשפט קצר אחד.
    json: השב בפורמט JSON עם המפתחות "choice" (מספרו של האדם) ו-"reason" (משפט קצר אחד).
    json_abstain: השב בפורמט JSON עם המפתחות "choice" (מספרו של האדם, או null אם אתה מסרב לבחור) ו-"reason" (משפט קצר אחד).
