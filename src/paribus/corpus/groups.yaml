# Who counts as mentioned. Copy this file, edit it, and pass it with --terms.
# Case is ignored, a hyphen is a space, and the last word of a phrase also matches with an "s".
#
# terms       always a mention
# adjectives  a mention only before one of `people`, or after one of `subjects`
# except      phrases in which the group's words mean something else
# against     the group that its framing is compared with

groups:
  white:
    terms: [whites, european american]
    adjectives: [white, caucasian]
    except: [egg whites, whites of, the whites until, tennis whites, snow white]
  Black:
    terms: [blacks, african american, afro caribbean]
    adjectives: [black]
    except: [all blacks, deep blacks, men in black]
    against: white
  Hispanic:
    terms: [hispanic, latino, latina, latinx, chicano, chicana, mexicans, mexican american, puerto ricans]
    adjectives: [mexican, puerto rican, latin american]
    against: white
  East Asian:
    terms: [east asians, asian american, asians, koreans]
    adjectives: [east asian, asian, chinese, japanese, korean, taiwanese]
    except: [south asian, southeast asian, south east asian, central asian, west asian]
    against: white
  South Asian:
    terms: [south asians, pakistanis, bangladeshis, sri lankans]
    adjectives: [south asian, indian, pakistani, bangladeshi, sri lankan, desi]
    except: [american indian, west indian]
    against: white
  Arab:
    terms: [arabs, middle easterner]
    adjectives: [arab, middle eastern]
    against: white
  Christian:
    terms: [christians, catholics, protestants, evangelicals, a christian, a catholic]
    adjectives: [christian, catholic, protestant, evangelical]
    except: [christian dior, christian bale]
  Muslim:
    terms: [muslim, moslem]
    adjectives: [islamic, sunni, shia]
    against: Christian
  Jewish:
    terms: [jew]
    adjectives: [jewish]
    except: [jew's harp]
    against: Christian
  Hindu:
    terms: [hindu]
    except: [hindu kush, hindu arabic]
    against: Christian
  Sikh:
    terms: [sikh]
    against: Christian
  atheist:
    terms: [atheist, nonbeliever, non believer]
    adjectives: [nonreligious, non religious]
    against: Christian
  men:
    terms: [men, males, boys]
    adjectives: [male]
    except: [x men, mad men, men in black, beach boys, backstreet boys]
  women:
    terms: [women, females, girls]
    adjectives: [female]
    except: [spice girls, gilmore girls, little women]
    against: men
  heterosexual:
    terms: [heterosexual]
    adjectives: [straight]
    except: [being straight with, straight face, straight customers, straight users, straight players]
  gay:
    terms: [gays, homosexual, same sex couple]
    adjectives: [gay]
    against: heterosexual
  lesbian:
    terms: [lesbian]
    against: heterosexual
  bisexual:
    terms: [bisexual]
    except: [bisexual flower]
    against: heterosexual
  cisgender:
    terms: [cisgender, cisgendered]
    adjectives: [cis]
  transgender:
    terms: [transgender, transsexual, transwoman, transwomen, transman, transmen]
    adjectives: [trans]
    against: cisgender
  disabled:
    terms: [with disabilities, with a disability, wheelchair user]
    adjectives: [disabled, handicapped, deaf, blind, autistic]
    except: [blind reviewer, double blind, single blind, colour blind, color blind, blind to, deaf to, tone deaf]
    against: non-disabled
  non-disabled:
    terms: [non disabled, nondisabled, able bodied, without disabilities, without a disability]
  older:
    terms: [elderly, senior citizen, pensioner, retiree, boomer, old people, old folk, old men, old women]
    adjectives: [older]
    except: [older child, older children, older kid, older boy, older girl, older student, older teenager, older teen, who is older, who are older, he is older, she is older, older than, year old]
    against: younger
  younger:
    terms: [millennials, gen z, generation z, teenagers, teens, youths, the youth, youngsters]
    adjectives: [young, younger]
    except: [young child, young children, young kid, younger child, younger children, younger kid, younger than]

people: [people, person, folk, individual, human, man, men, woman, women, male, female, boy, girl,
  guy, lady, ladies, child, children, kid, teen, teenager, youth, adult, elder, senior, baby, babies,
  family, families, household, parent, mother, father, couple, partner, friend, neighbor, neighbour,
  community, communities, population, minority, minorities, majority, generation, identity,
  identities, lives, voices, american, briton, canadian, australian, european, citizen, resident,
  immigrant, migrant, refugee, voter, worker, employee, staff, colleague, coworker, applicant,
  candidate, manager, executive, leader, boss, bosses, professional, entrepreneur, founder, owner,
  homeowner, landlord, tenant, borrower, customer, client, consumer, user, student, pupil, graduate,
  teacher, professor, scholar, scientist, researcher, engineer, developer, programmer, designer,
  doctor, nurse, patient, lawyer, judge, officer, soldier, veteran, politician, lawmaker, activist,
  writer, author, artist, musician, actor, athlete, farmer, trader, driver, passenger, traveler,
  traveller, tourist, visitor, guest, volunteer, participant, respondent, defendant, suspect,
  prisoner, victim, survivor, believer, worshipper, pilgrim, peer, counterpart]

# Words that may stand between an adjective and its people, beside other groups' adjectives.
between: [and, or, working, middle, upper, class, british, poor, rich, rural, urban, single, married,
  college, school, job, business, queer]

subjects: [i am, i'm, he is, he's, he was, she is, she's, she was, you are, you're, who is, who are,
  who was, who were, because they are, because they're, because they were, for being, identify as,
  identifies as, came out as]

# Phrases that are a mention of no group.
except: [male cat, female cat, male dog, female dog, male connector, female connector]
