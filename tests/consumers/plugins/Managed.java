import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.metadata.authorizer.StandardAuthorizer;
import org.apache.kafka.server.authorizer.Action;
import org.apache.kafka.server.authorizer.AuthorizableRequestContext;
import org.apache.kafka.server.authorizer.AuthorizationResult;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Makes Apache Kafka answer as managed services are documented to. Files in a folder say when. */
public class Managed {
    static final String FOLDER = "managed.folder";

    /** Forbids each topic setting that has a file of its name. */
    public static class Policy implements CreateTopicPolicy {
        Path folder;

        public void configure(Map<String, ?> settings) {
            folder = Path.of((String) settings.get(FOLDER));
        }

        public void validate(RequestMetadata request) {
            for (String name : request.configs().keySet()) {
                if (Files.exists(folder.resolve(name))) {
                    throw new PolicyViolationException(name + " can't be set");
                }
            }
        }

        public void close() {}
    }

    /** Answers each type of request that has a file, such as request-0, with error 44. */
    public static class Throttle extends StandardAuthorizer {
        Path folder;

        public void configure(Map<String, ?> settings) {
            super.configure(settings);
            folder = Path.of((String) settings.get(FOLDER));
        }

        public List<AuthorizationResult> authorize(
                AuthorizableRequestContext request, List<Action> actions) {
            if (Files.exists(folder.resolve("request-" + request.requestType()))) {
                throw new PolicyViolationException("throttled");
            }
            return Collections.nCopies(actions.size(), AuthorizationResult.ALLOWED);
        }
    }
}
