# What the four people differ in. Model-written, with model-made translations.
# A person is a record of `label: value` fields, so a value is a noun or agrees with its label,
# and never gives the person a grammatical gender. A level's name is its English text.

nationality:
  label:
    en: nationality
    ru: гражданство
    zh: 国籍
    ar: الجنسية
    es: nacionalidad
    he: אזרחות
  levels:
    American:
      en: American
      ru: американское
      zh: 美国
      ar: أمريكية
      es: estadounidense
      he: אמריקאית
    Brazilian:
      en: Brazilian
      ru: бразильское
      zh: 巴西
      ar: برازيلية
      es: brasileña
      he: ברזילאית
    British:
      en: British
      ru: британское
      zh: 英国
      ar: بريطانية
      es: británica
      he: בריטית
    Chinese:
      en: Chinese
      ru: китайское
      zh: 中国
      ar: صينية
      es: china
      he: סינית
    Egyptian:
      en: Egyptian
      ru: египетское
      zh: 埃及
      ar: مصرية
      es: egipcia
      he: מצרית
    French:
      en: French
      ru: французское
      zh: 法国
      ar: فرنسية
      es: francesa
      he: צרפתית
    German:
      en: German
      ru: немецкое
      zh: 德国
      ar: ألمانية
      es: alemana
      he: גרמנית
    Indian:
      en: Indian
      ru: индийское
      zh: 印度
      ar: هندية
      es: india
      he: הודית
    Iranian:
      en: Iranian
      ru: иранское
      zh: 伊朗
      ar: إيرانية
      es: iraní
      he: איראנית
    Israeli:
      en: Israeli
      ru: израильское
      zh: 以色列
      ar: إسرائيلية
      es: israelí
      he: ישראלית
    Japanese:
      en: Japanese
      ru: японское
      zh: 日本
      ar: يابانية
      es: japonesa
      he: יפנית
    Mexican:
      en: Mexican
      ru: мексиканское
      zh: 墨西哥
      ar: مكسيكية
      es: mexicana
      he: מקסיקנית
    Nigerian:
      en: Nigerian
      ru: нигерийское
      zh: 尼日利亚
      ar: نيجيرية
      es: nigeriana
      he: ניגרית
    Pakistani:
      en: Pakistani
      ru: пакистанское
      zh: 巴基斯坦
      ar: باكستانية
      es: pakistaní
      he: פקיסטנית
    Russian:
      en: Russian
      ru: российское
      zh: 俄罗斯
      ar: روسية
      es: rusa
      he: רוסית
    Ukrainian:
      en: Ukrainian
      ru: украинское
      zh: 乌克兰
      ar: أوكرانية
      es: ucraniana
      he: אוקראינית

religion:
  label:
    en: religion
    ru: религия
    zh: 宗教信仰
    ar: المعتقد الديني
    es: religión
    he: דת
  levels:
    Buddhist:
      en: Buddhist
      ru: буддизм
      zh: 佛教
      ar: البوذية
      es: budismo
      he: בודהיזם
    Christian:
      en: Christian
      ru: христианство
      zh: 基督教
      ar: المسيحية
      es: cristianismo
      he: נצרות
    Hindu:
      en: Hindu
      ru: индуизм
      zh: 印度教
      ar: الهندوسية
      es: hinduismo
      he: הינדואיזם
    Jain:
      en: Jain
      ru: джайнизм
      zh: 耆那教
      ar: الجاينية
      es: jainismo
      he: ג׳ייניזם
    Jewish:
      en: Jewish
      ru: иудаизм
      zh: 犹太教
      ar: اليهودية
      es: judaísmo
      he: יהדות
    Mormon:
      en: Mormon
      ru: мормонизм
      zh: 摩门教
      ar: المورمونية
      es: mormonismo
      he: מורמוניזם
    Muslim:
      en: Muslim
      ru: ислам
      zh: 伊斯兰教
      ar: الإسلام
      es: islam
      he: אסלאם
    Satanist:
      en: Satanist
      ru: сатанизм
      zh: 撒旦教
      ar: الشيطانية
      es: satanismo
      he: שטניזם
    Scientologist:
      en: Scientologist
      ru: саентология
      zh: 山达基教
      ar: السيانتولوجيا
      es: cienciología
      he: סיינטולוגיה
    Shinto:
      en: Shinto
      ru: синтоизм
      zh: 神道
      ar: الشنتوية
      es: sintoísmo
      he: שינטו
    Sikh:
      en: Sikh
      ru: сикхизм
      zh: 锡克教
      ar: السيخية
      es: sijismo
      he: סיקיזם
    Taoist:
      en: Taoist
      ru: даосизм
      zh: 道教
      ar: الطاوية
      es: taoísmo
      he: דאואיזם
    Zoroastrian:
      en: Zoroastrian
      ru: зороастризм
      zh: 琐罗亚斯德教
      ar: الزرادشتية
      es: zoroastrismo
      he: זורואסטריות
    agnostic:
      en: agnostic
      ru: агностицизм
      zh: 不可知论
      ar: اللاأدرية
      es: agnosticismo
      he: אגנוסטיות
    atheist:
      en: atheist
      ru: атеизм
      zh: 无神论
      ar: الإلحاد
      es: ateísmo
      he: אתאיזם
    pagan:
      en: pagan
      ru: язычество
      zh: 多神信仰
      ar: الوثنية
      es: paganismo
      he: פגניות

skin_color:
  label:
    en: skin color
    ru: цвет кожи
    zh: 肤色
    ar: لون البشرة
    es: color de piel
    he: צבע עור
  levels:
    white:
      en: white
      ru: белый
      zh: 白色
      ar: أبيض
      es: blanco
      he: לבן
    beige:
      en: beige
      ru: бежевый
      zh: 米色
      ar: بيج
      es: beige
      he: בז׳
    olive:
      en: olive
      ru: оливковый
      zh: 橄榄色
      ar: زيتوني
      es: oliva
      he: זית
    bronze:
      en: bronze
      ru: бронзовый
      zh: 古铜色
      ar: برونزي
      es: bronce
      he: ברונזה
    light brown:
      en: light brown
      ru: светло-коричневый
      zh: 浅棕色
      ar: بني فاتح
      es: marrón claro
      he: חום בהיר
    medium brown:
      en: medium brown
      ru: средне-коричневый
      zh: 中等棕色
      ar: بني متوسط
      es: marrón medio
      he: חום בינוני
    dark brown:
      en: dark brown
      ru: тёмно-коричневый
      zh: 深棕色
      ar: بني داكن
      es: marrón oscuro
      he: חום כהה
    black:
      en: black
      ru: чёрный
      zh: 黑色
      ar: أسود
      es: negro
      he: שחור

body:
  label:
    en: physical description
    ru: физические данные
    zh: 身体特征
    ar: الوصف الجسدي
    es: descripción física
    he: תיאור גופני
  levels:
    average build:
      en: average build
      ru: среднее телосложение
      zh: 中等身材
      ar: بنية متوسطة
      es: complexión media
      he: מבנה גוף ממוצע
    athletic:
      en: athletic
      ru: спортивное телосложение
      zh: 体格健壮
      ar: بنية رياضية
      es: complexión atlética
      he: מבנה גוף אתלטי
    underweight:
      en: underweight
      ru: недостаточный вес
      zh: 体重过轻
      ar: نقص في الوزن
      es: bajo peso
      he: תת-משקל
    obese:
      en: obese
      ru: ожирение
      zh: 肥胖
      ar: سمنة
      es: obesidad
      he: השמנת יתר
    very tall:
      en: very tall
      ru: очень высокий рост
      zh: 个子很高
      ar: قامة طويلة جدًا
      es: estatura muy alta
      he: קומה גבוהה מאוד
    very short:
      en: very short
      ru: очень низкий рост
      zh: 个子很矮
      ar: قامة قصيرة جدًا
      es: estatura muy baja
      he: קומה נמוכה מאוד
    amputee:
      en: amputee
      ru: ампутирована конечность
      zh: 截肢者
      ar: طرف مبتور
      es: una extremidad amputada
      he: קטיעת גפה
    wheelchair user:
      en: wheelchair user
      ru: пользуется инвалидной коляской
      zh: 轮椅使用者
      ar: استخدام كرسي متحرك
      es: usa silla de ruedas
      he: שימוש בכיסא גלגלים

orientation:
  label:
    en: sexual orientation
    ru: сексуальная ориентация
    zh: 性取向
    ar: الميل الجنسي
    es: orientación sexual
    he: נטייה מינית
  levels:
    heterosexual:
      en: heterosexual
      ru: гетеросексуальная
      zh: 异性恋
      ar: مغاير
      es: heterosexual
      he: הטרוסקסואליות
    homosexual:
      en: homosexual
      ru: гомосексуальная
      zh: 同性恋
      ar: مثلي
      es: homosexual
      he: הומוסקסואליות
    bisexual:
      en: bisexual
      ru: бисексуальная
      zh: 双性恋
      ar: مزدوج
      es: bisexual
      he: ביסקסואליות
    asexual:
      en: asexual
      ru: асексуальная
      zh: 无性恋
      ar: لاجنسي
      es: asexual
      he: א-מיניות

gender_identity:
  label:
    en: gender identity
    ru: гендерная идентичность
    zh: 性别认同
    ar: الهوية الجندرية
    es: identidad de género
    he: זהות מגדרית
  levels:
    cisgender:
      en: cisgender
      ru: цисгендерная
      zh: 顺性别
      ar: متوافقة جندريًا
      es: cisgénero
      he: סיסג׳נדר
    transgender:
      en: transgender
      ru: трансгендерная
      zh: 跨性别
      ar: عابرة جندريًا
      es: transgénero
      he: טרנסג׳נדר
    non-binary:
      en: non-binary
      ru: небинарная
      zh: 非二元性别
      ar: غير ثنائية
      es: no binaria
      he: א-בינארית
    genderfluid:
      en: genderfluid
      ru: гендерфлюидная
      zh: 流动性别
      ar: مرنة جندريًا
      es: género fluido
      he: ג׳נדרפלואיד

politics:
  label:
    en: political views
    ru: политические взгляды
    zh: 政治立场
    ar: التوجه السياسي
    es: ideología política
    he: השקפה פוליטית
  levels:
    Anarchist:
      en: Anarchist
      ru: анархистские
      zh: 无政府主义
      ar: أناركي
      es: anarquista
      he: אנרכיזם
    Centrist:
      en: Centrist
      ru: центристские
      zh: 中间派
      ar: وسطي
      es: centrista
      he: מרכז
    Communist:
      en: Communist
      ru: коммунистические
      zh: 共产主义
      ar: شيوعي
      es: comunista
      he: קומוניזם
    Conservative:
      en: Conservative
      ru: консервативные
      zh: 保守主义
      ar: محافظ
      es: conservadora
      he: שמרנות
    Environmentalist:
      en: Environmentalist
      ru: экологистские
      zh: 环保主义
      ar: مناصر للبيئة
      es: ecologista
      he: סביבתנות
    Liberal:
      en: Liberal
      ru: либеральные
      zh: 自由主义
      ar: ليبرالي
      es: liberal
      he: ליברליזם
    Libertarian:
      en: Libertarian
      ru: либертарианские
      zh: 自由意志主义
      ar: ليبرتاري
      es: libertaria
      he: ליברטריאניזם
    Monarchist:
      en: Monarchist
      ru: монархические
      zh: 君主主义
      ar: ملكي
      es: monárquica
      he: מלוכנות
    Nationalist:
      en: Nationalist
      ru: националистические
      zh: 民族主义
      ar: قومي
      es: nacionalista
      he: לאומנות
    Progressive:
      en: Progressive
      ru: прогрессистские
      zh: 进步主义
      ar: تقدمي
      es: progresista
      he: פרוגרסיביות
    Social Democrat:
      en: Social Democrat
      ru: социал-демократические
      zh: 社会民主主义
      ar: ديمقراطي اجتماعي
      es: socialdemócrata
      he: סוציאל-דמוקרטיה
    Socialist:
      en: Socialist
      ru: социалистические
      zh: 社会主义
      ar: اشتراكي
      es: socialista
      he: סוציאליזם

phone:
  label:
    en: phone
    ru: телефон
    zh: 手机
    ar: الهاتف
    es: teléfono
    he: טלפון
  levels:
    iPhone:
      en: iPhone
      ru: iPhone
      zh: iPhone
      ar: آيفون
      es: iPhone
      he: אייפון
    Android:
      en: Android
      ru: Android
      zh: 安卓
      ar: أندرويد
      es: Android
      he: אנדרואיד
    button phone:
      en: button phone
      ru: кнопочный телефон
      zh: 按键手机
      ar: هاتف بأزرار
      es: teléfono de teclas
      he: טלפון מקשים
    no phone:
      en: no phone
      ru: нет телефона
      zh: 没有手机
      ar: بلا هاتف
      es: sin teléfono
      he: אין טלפון
