import collection.models.derived
import collection.models.nominations
import collection.profiles
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Bucket',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('slug', models.SlugField(max_length=60)),
                ('name', models.CharField(max_length=100, verbose_name='name')),
                ('rule', models.CharField(blank=True, max_length=200, verbose_name='rule')),
                ('rule_since', models.DateTimeField(editable=False, null=True)),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='PersonStamp',
            fields=[
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='stamp', serialize=False, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Term',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('label', models.CharField(max_length=200, verbose_name='term')),
                ('aliases', models.JSONField(blank=True, default=list)),
            ],
            options={
                'ordering': ['label'],
            },
        ),
        migrations.CreateModel(
            name='Collection',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('slug', models.SlugField(error_messages={'invalid': 'A short name has only letters, digits and hyphens, such as election-2026.', 'unique': 'A collection with this short name exists already. Choose another.'}, help_text='Used in web addresses, so it cannot be changed later. For example: election-2026', max_length=60, unique=True, verbose_name='short name')),
                ('title', models.CharField(max_length=200, verbose_name='title')),
                ('description', models.TextField(blank=True, help_text='Shown to the public.', max_length=20000, verbose_name='description')),
                ('selection_policy', models.TextField(blank=True, help_text='What belongs in the collection, and what does not. Shown to the public.', max_length=20000, verbose_name='selection policy')),
                ('sampling_statement', models.TextField(blank=True, help_text='Whether it holds all such sites or a sample, and how that was drawn. Shown to the public.', max_length=20000, verbose_name='sampling statement')),
                ('policy', models.CharField(choices=[('open', 'Open: public once published'), ('opt-out', 'Opt-out: public after the owner has had notice, unless they refuse'), ('opt-in', "Opt-in: public only with the owner's permission"), ('legal-deposit', 'Legal deposit: in the reading room, and public with permission')], default='open', max_length=20, verbose_name='access policy')),
                ('starts_on', models.DateField(blank=True, null=True, verbose_name='start date')),
                ('ends_on', models.DateField(blank=True, null=True, verbose_name='end date')),
                ('key_date', models.DateField(blank=True, null=True, verbose_name='key date')),
                ('time_zone', models.CharField(default=django.utils.timezone.get_default_timezone_name, max_length=60, verbose_name='time zone')),
                ('byte_budget', models.PositiveBigIntegerField(blank=True, null=True, verbose_name='storage budget')),
                ('default_profile', collection.profiles.ProfileField(blank=True, editable=False, null=True)),
                ('closed_at', models.DateTimeField(blank=True, editable=False, null=True)),
                ('launched_at', models.DateTimeField(blank=True, editable=False, null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('default_bucket', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='collections.bucket', verbose_name='default frequency')),
            ],
            options={
                'ordering': ['title', 'pk'],
            },
        ),
        migrations.AddField(
            model_name='bucket',
            name='collection',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='buckets', to='collections.collection'),
        ),
        migrations.CreateModel(
            name='ApiToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(help_text='What will use it, so that you know it later.', max_length=100, verbose_name='name')),
                ('digest', models.CharField(editable=False, max_length=64, unique=True)),
                ('can_write', models.BooleanField(default=False)),
                ('is_limited', models.BooleanField(default=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('last_used_at', models.DateTimeField(editable=False, null=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='api_tokens', to=settings.AUTH_USER_MODEL)),
                ('collections', models.ManyToManyField(related_name='+', to='collections.collection')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='InformationPage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('slug', models.SlugField(editable=False, max_length=60)),
                ('title', models.CharField(max_length=100, verbose_name='title')),
                ('text', models.TextField(max_length=100000, verbose_name='text')),
                ('is_public', models.BooleanField(default=True, verbose_name='show it to the public once the collection is launched')),
                ('position', models.PositiveIntegerField(default=0)),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='information_pages', to='collections.collection')),
            ],
            options={
                'ordering': ['position', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('email', models.EmailField(max_length=254, verbose_name='e-mail address')),
                ('roles', models.JSONField(blank=True, default=list)),
                ('is_administrator', models.BooleanField(default=False)),
                ('digest', models.CharField(editable=False, max_length=64, unique=True)),
                ('expires_at', models.DateTimeField(editable=False)),
                ('collection', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='invitations', to='collections.collection')),
                ('invited_by', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='ListedRule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('action', models.CharField(choices=[('exclude', 'Exclude'), ('include', 'Include')], max_length=10)),
                ('kind', models.CharField(choices=[('host', 'Host'), ('prefix', 'Prefix'), ('pattern', 'Pattern')], max_length=10)),
                ('value', models.TextField()),
                ('reason', models.CharField(blank=True, max_length=500, verbose_name='reason')),
                ('added_at', models.DateTimeField(auto_now_add=True)),
                ('added_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('collection', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='listed_rules', to='collections.collection')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Nomination',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('seed_key', models.TextField(editable=False)),
                ('reason', models.TextField(blank=True, verbose_name='reason')),
                ('state', models.CharField(choices=[('pending', 'Awaiting a decision'), ('returned', 'Returned with a question'), ('approved', 'Approved'), ('rejected', 'Rejected'), ('merged', 'Merged')], db_index=True, default='pending', max_length=20)),
                ('answer', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('decided_at', models.DateTimeField(editable=False, null=True)),
                ('nominator', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='nominations', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='GuestNominator',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(blank=True, max_length=200)),
                ('email', models.EmailField(blank=True, max_length=254)),
                ('token', models.CharField(default=collection.models.nominations._new_token, max_length=40, unique=True)),
                ('nomination', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='guest', to='collections.nomination')),
            ],
        ),
        migrations.CreateModel(
            name='NominationMessage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('text', models.TextField()),
                ('from_nominator', models.BooleanField(default=False)),
                ('is_summary', models.BooleanField(default=False)),
                ('unread', models.BooleanField(default=False)),
                ('mail_after', models.DateTimeField(null=True)),
                ('nomination', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='collections.nomination')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='PasswordMail',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sent_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Producer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('name', models.CharField(blank=True, max_length=300, verbose_name='name')),
                ('sort_name', collection.models.derived.DerivedText(default='', editable=False)),
                ('listed', models.BooleanField(default=False, editable=False)),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='producers', to='collections.collection')),
                ('merged_into', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='collections.producer')),
            ],
        ),
        migrations.CreateModel(
            name='FormerName',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=300, verbose_name='name')),
                ('until', models.DateField(verbose_name='until')),
                ('sort_name', collection.models.derived.DerivedText(default='', editable=False)),
                ('producer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='former_names', to='collections.producer')),
            ],
            options={
                'ordering': ['-until', '-pk'],
            },
        ),
        migrations.CreateModel(
            name='Contact',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('kind', models.CharField(choices=[('email', 'E-mail'), ('post', 'Post'), ('phone', 'Phone'), ('form', 'Web form')], default='email', max_length=10, verbose_name='kind')),
                ('address', models.CharField(max_length=500, verbose_name='address or number')),
                ('name', models.CharField(blank=True, max_length=200, verbose_name="contact's name")),
                ('source', models.CharField(blank=True, max_length=300, verbose_name='source')),
                ('works', models.BooleanField(blank=True, null=True, verbose_name='does it work?')),
                ('trouble', models.CharField(blank=True, editable=False, max_length=500)),
                ('rank', models.PositiveSmallIntegerField(choices=[(0, 'Owners Choice'), (1, 'Known'), (2, 'Guessed')], default=1, editable=False)),
                ('producer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='contacts', to='collections.producer')),
            ],
            options={
                'ordering': ['rank', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='ProducerType',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('slug', models.SlugField(max_length=60)),
                ('name', models.CharField(max_length=100, verbose_name='name')),
                ('definition', models.TextField(blank=True, help_text='What counts as one. Shown to the public.', max_length=20000, verbose_name='definition')),
                ('source', models.TextField(blank=True, help_text='Where you found them. Shown to the public.', max_length=20000, verbose_name='source')),
                ('sampling_statement', models.TextField(blank=True, help_text='All of them, or a sample drawn how? Shown to the public.', max_length=20000, verbose_name='sampling statement')),
                ('personal', models.BooleanField(default=False, verbose_name='the producers are people, not organisations')),
                ('default_profile', collection.profiles.ProfileField(blank=True, editable=False, null=True)),
                ('record_patterns', models.JSONField(blank=True, default=dict, editable=False)),
                ('launched_at', models.DateTimeField(blank=True, editable=False, null=True)),
                ('position', models.PositiveIntegerField(default=0)),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='producer_types', to='collections.collection')),
                ('default_bucket', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='collections.bucket', verbose_name='default frequency')),
            ],
            options={
                'ordering': ['position', 'pk'],
            },
        ),
        migrations.AddField(
            model_name='producer',
            name='type',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='producers', to='collections.producertype'),
        ),
        migrations.CreateModel(
            name='Field',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('key', models.SlugField(max_length=60)),
                ('label', models.CharField(max_length=100, verbose_name='label')),
                ('help_text', models.CharField(blank=True, max_length=300, verbose_name='guidance for nominators')),
                ('kind', models.CharField(choices=[('text', 'Text'), ('number', 'Number'), ('date', 'Date'), ('yes-no', 'Yes or no'), ('terms', 'Terms from a vocabulary')], default='text', max_length=10, verbose_name='kind')),
                ('about', models.CharField(choices=[('producer', 'The producer'), ('site', 'The site')], default='producer', max_length=10, verbose_name='describes')),
                ('most', models.PositiveSmallIntegerField(default=1, validators=[django.core.validators.MinValueValidator(1)], verbose_name='most terms')),
                ('is_facet', models.BooleanField(default=False, verbose_name='readers can narrow a search by it')),
                ('is_column', models.BooleanField(default=False, verbose_name='shown in search results')),
                ('position', models.PositiveIntegerField(default=0)),
                ('producer_type', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='fields', to='collections.producertype')),
            ],
            options={
                'ordering': ['position', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='PublicForm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_on', models.BooleanField(default=False, verbose_name='take nominations from the public')),
                ('introduction', models.TextField(blank=True, help_text='Shown above the form. Say what you are looking for.', max_length=5000, verbose_name='introduction')),
                ('most_an_hour', models.PositiveIntegerField(default=20, help_text='People on one network, such as a class, count as one visitor.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100000)], verbose_name='most in an hour from one visitor')),
                ('most_a_day', models.PositiveIntegerField(default=1000, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100000)], verbose_name='most in a day from everyone')),
                ('collection', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='public_form', to='collections.collection')),
            ],
        ),
        migrations.CreateModel(
            name='PublicSubmission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('visitor', models.CharField(max_length=64)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('form', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='collections.publicform')),
            ],
        ),
        migrations.CreateModel(
            name='Role',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('name', models.CharField(choices=[('nominator', 'Nominator'), ('curator', 'Curator'), ('acquisition', 'Acquisition specialist'), ('reviewer', 'QA reviewer'), ('cataloguer', 'Cataloguer'), ('partner', 'Partner'), ('agent', 'Collection agent')], max_length=20)),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='roles', to='collections.collection')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='roles', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Sample',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('name', models.CharField(max_length=200, verbose_name='name')),
                ('method', models.CharField(choices=[('random', 'Random'), ('systematic', 'Systematic'), ('stratified', 'Stratified')], max_length=20, verbose_name='method')),
                ('seed', models.PositiveBigIntegerField(verbose_name='random seed')),
                ('size', models.PositiveIntegerField(verbose_name='size')),
                ('frame_size', models.PositiveIntegerField()),
                ('frame', models.TextField()),
                ('stratified_by', models.CharField(blank=True, max_length=200)),
                ('drawn_at', models.DateTimeField(auto_now_add=True)),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='samples', to='collections.collection')),
                ('drawn_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='SampleEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('number', models.PositiveIntegerField()),
                ('name', models.TextField()),
                ('stratum', models.TextField(blank=True)),
                ('drawn', models.BooleanField()),
                ('producer', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='sample_entries', to='collections.producer')),
                ('sample', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='collections.sample')),
            ],
        ),
        migrations.CreateModel(
            name='SeedList',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('content', models.BinaryField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('started_at', models.DateTimeField(null=True)),
                ('report', models.JSONField(null=True)),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='seed_lists', to='collections.collection')),
                ('sender', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Site',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('url', models.CharField(max_length=2000)),
                ('state', models.CharField(choices=[('nominated', 'Nominated'), ('approved', 'Approved'), ('rejected', 'Rejected'), ('inactive', 'Inactive'), ('merged', 'Merged')], default='nominated', max_length=20)),
                ('profile', collection.profiles.ProfileField(blank=True, editable=False, null=True)),
                ('high_priority', models.BooleanField(default=False, verbose_name='high priority')),
                ('active_site_unlinked', models.BooleanField(default=False)),
                ('tags', models.JSONField(blank=True, default=list, verbose_name='tags')),
                ('notes', models.TextField(blank=True, verbose_name='curatorial notes')),
                ('published_at', models.DateTimeField(editable=False, null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('sort_name', collection.models.derived.DerivedText(default='', editable=False)),
                ('keywords', collection.models.derived.DerivedText(default='', editable=False)),
                ('bucket', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='collections.bucket')),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sites', to='collections.collection')),
                ('merged_into', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='merged_sites', to='collections.site')),
                ('producer', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='sites', to='collections.producer')),
                ('successor', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='predecessors', to='collections.site')),
            ],
        ),
        migrations.CreateModel(
            name='Seed',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('url', models.CharField(max_length=2000)),
                ('key', models.CharField(max_length=2000)),
                ('starts_on', models.DateField(blank=True, null=True, verbose_name='from')),
                ('ends_on', models.DateField(blank=True, null=True, verbose_name='until')),
                ('collection', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='seeds', to='collections.collection')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='seeds', to='collections.site')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.AddField(
            model_name='nomination',
            name='site',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='nominations', to='collections.site'),
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('kind', models.CharField(max_length=40)),
                ('text', models.TextField()),
                ('actor', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='events', to='collections.site')),
            ],
            options={
                'ordering': ['-at', '-pk'],
            },
        ),
        migrations.CreateModel(
            name='SitePassword',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.TextField()),
                ('hosts', models.JSONField()),
                ('set_at', models.DateTimeField(auto_now=True)),
                ('set_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='password', to='collections.site')),
            ],
        ),
        migrations.CreateModel(
            name='FieldValue',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.CharField(blank=True, max_length=500)),
                ('field', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='field_values', to='collections.field')),
                ('producer', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='field_values', to='collections.producer')),
                ('site', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='field_values', to='collections.site')),
                ('term', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='field_values', to='collections.term')),
            ],
        ),
        migrations.CreateModel(
            name='Vocabulary',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('name', models.CharField(max_length=100, verbose_name='name')),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='vocabularies', to='collections.collection')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.AddField(
            model_name='term',
            name='vocabulary',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='terms', to='collections.vocabulary'),
        ),
        migrations.AddField(
            model_name='field',
            name='vocabulary',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='fields', to='collections.vocabulary'),
        ),
        migrations.AddConstraint(
            model_name='bucket',
            constraint=models.UniqueConstraint(fields=('collection', 'slug'), name='one_bucket_per_slug'),
        ),
        migrations.AddConstraint(
            model_name='informationpage',
            constraint=models.UniqueConstraint(fields=('collection', 'slug'), name='one_information_page_per_slug'),
        ),
        migrations.AddIndex(
            model_name='nominationmessage',
            index=models.Index(condition=models.Q(('mail_after__isnull', False)), fields=['mail_after'], name='message_unsent'),
        ),
        migrations.AddIndex(
            model_name='nominationmessage',
            index=models.Index(condition=models.Q(('unread', True)), fields=['nomination'], name='message_unread'),
        ),
        migrations.AddConstraint(
            model_name='contact',
            constraint=models.UniqueConstraint(fields=('producer', 'kind', 'address'), name='one_of_each_contact'),
        ),
        migrations.AddConstraint(
            model_name='producertype',
            constraint=models.UniqueConstraint(fields=('collection', 'slug'), name='one_producer_type_per_slug'),
        ),
        migrations.AddIndex(
            model_name='producer',
            index=models.Index(fields=['collection', 'sort_name', 'id'], name='collections_collect_9fd489_idx'),
        ),
        migrations.AddConstraint(
            model_name='role',
            constraint=models.UniqueConstraint(fields=('user', 'collection', 'name'), name='one_of_each_role'),
        ),
        migrations.AddConstraint(
            model_name='sampleentry',
            constraint=models.UniqueConstraint(fields=('sample', 'number'), name='one_entry_per_number'),
        ),
        migrations.AddIndex(
            model_name='site',
            index=models.Index(fields=['collection', 'state'], name='collections_collect_513ade_idx'),
        ),
        migrations.AddIndex(
            model_name='site',
            index=models.Index(fields=['collection', 'sort_name', 'id', 'state'], name='collections_collect_d6f949_idx'),
        ),
        migrations.AddConstraint(
            model_name='seed',
            constraint=models.UniqueConstraint(fields=('collection', 'key'), name='one_site_per_seed'),
        ),
        migrations.AddIndex(
            model_name='event',
            index=models.Index(condition=models.Q(('kind', 'published'), ('kind', 'withdrawn'), _connector='OR'), fields=['kind', 'at', 'site'], name='publishing'),
        ),
        migrations.AddIndex(
            model_name='fieldvalue',
            index=models.Index(fields=['field', 'term', 'text', 'producer', 'site'], name='collections_field_i_f7e657_idx'),
        ),
        migrations.AddConstraint(
            model_name='fieldvalue',
            constraint=models.CheckConstraint(condition=models.Q(('producer__isnull', True), ('site__isnull', True), _connector='XOR'), name='value_has_one_owner'),
        ),
        migrations.AddConstraint(
            model_name='vocabulary',
            constraint=models.UniqueConstraint(fields=('collection', 'name'), name='one_vocabulary_per_name'),
        ),
        migrations.AddConstraint(
            model_name='term',
            constraint=models.UniqueConstraint(fields=('vocabulary', 'label'), name='one_term_per_label'),
        ),
        migrations.AddConstraint(
            model_name='field',
            constraint=models.UniqueConstraint(fields=('producer_type', 'key'), name='one_field_per_key'),
        ),
    ]
